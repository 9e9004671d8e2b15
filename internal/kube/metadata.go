package kube

import "strconv"

// LabelNoBackup makes Velero leave an object out of its backups, if its value is "true".
// A job that came back from one would be out of date.
const LabelNoBackup = "velero.io/exclude-from-backup"

// Revision turns a resourceVersion into a number. Those of one resource type
// grow with each write; one that cannot be read gives 0.
func Revision(resourceVersion string) uint64 {
	revision, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return revision
}

// ResourceVersion is the inverse of Revision.
func ResourceVersion(revision uint64) string { return strconv.FormatUint(revision, 10) }
