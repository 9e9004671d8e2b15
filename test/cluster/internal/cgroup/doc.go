// Package cgroup gives a node cgroups of its own, on v1 or v2, and removes them without a trace.
// They lie below the caller's own, so the caller's limits bind the node too.
package cgroup
