package kube

// LabelNoBackup makes Velero leave an object out of its backups, if its value is "true".
// An unfinished job that came back from one would be carried out again.
const LabelNoBackup = "velero.io/exclude-from-backup"
