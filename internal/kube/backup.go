package kube

// LabelNoBackup makes Velero leave an object out of its backups, if its value is "true".
// A job that came back from one would be out of date.
const LabelNoBackup = "velero.io/exclude-from-backup"
