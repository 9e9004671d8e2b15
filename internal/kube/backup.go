package kube

// LabelNoBackup, with the value "true", makes Velero leave an object out of its backups.
// An unfinished job that came back from one would be carried out again.
const LabelNoBackup = "velero.io/exclude-from-backup"
