// Package kinds says what each kind of object is to the judge.
package kinds

import "github.com/podsvc/podsvc/internal/judge/snapshot"

// Workload is an object that has pods.
type Workload interface{ Metadata() *snapshot.Meta }

// Deployment returns a Deployment as a workload.
func Deployment(d *snapshot.Deployment) Workload { return d }

// Pod returns one pod as a workload of its own.
func Pod(pod *snapshot.Pod) Workload { return pod }
