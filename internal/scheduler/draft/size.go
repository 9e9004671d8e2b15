package draft

import (
	"bytes"
	"compress/gzip"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

const (
	// A record holds 1 MiB once it is compressed, and a few times that before. These leave space for its log and evidence.
	maxCheckpointBytes, maxUncompressedCheckpointBytes = 768 << 10, 8 << 20
	// worthCompressing is the size below which it makes no difference to those limits.
	worthCompressing = 16 << 10

	makeItSmaller = "Release fewer process types at a time, or make their arguments, annotations and lists of variables smaller."
)

// A job's record holds the release that it brings, and the Deployments that it replaces.

// checkSizeToRestore refuses a release whose own record would be too large. kept is what that holds of the release.
func checkSizeToRestore(kept any, replaced []*appsv1.Deployment) error {
	if sizeOf(kept).fitsBeside(sizeOf(workload.AsReplaced(replaced))) {
		return nil
	}
	return &judge.Failure{
		Reason: judge.Rejected, Hint: makeItSmaller,
		Message: "the release and the Deployments that it replaces are too large for the job's record, so it could not be rolled back",
	}
}

// checkSizeToGoBack refuses a release whose Deployments would leave no space in the record of a
// later job, which goes back to a release of the history or brings this one again.
func checkSizeToGoBack(release spec.Release, written []*appsv1.Deployment, earlier []*history.Entry) error {
	deployments, targets := sizeOf(workload.AsReplaced(written)), []spec.Release{release}
	for _, entry := range earlier {
		targets = append(targets, entry.Release)
	}
	for _, target := range targets {
		if !sizeOf(target).fitsBeside(deployments) {
			return &judge.Failure{
				Reason: judge.Rejected, Hint: makeItSmaller,
				Message: fmt.Sprintf("the release's Deployments are too large for a job's record to hold them beside %s, so a rollback could not replace them", target.Version),
			}
		}
	}
	return nil
}

// storedSize is what a value takes in a record.
type storedSize struct{ plain, compressed int }

func sizeOf(value any) storedSize {
	encoded := spec.Encode(value)
	if len(encoded) < worthCompressing {
		return storedSize{len(encoded), len(encoded)}
	}
	var packed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid, and a bytes.Buffer does not fail.
	_, _ = compressor.Write(encoded)
	_ = compressor.Close()
	return storedSize{len(encoded), packed.Len()}
}

func (s storedSize) fitsBeside(other storedSize) bool {
	return s.plain+other.plain <= maxUncompressedCheckpointBytes && s.compressed+other.compressed <= maxCheckpointBytes
}
