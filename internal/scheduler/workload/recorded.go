package workload

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
)

// Recorded is what the history says of a version, which is fixed once it is there.
type Recorded struct {
	// Entry is nil if the version is not in the history, or if that cannot be read.
	Entry *history.Entry
	// All are the entries of every version.
	All []*history.Entry
	// Unreadable is why the history could not say.
	Unreadable error
}

// Recorded reads what the history says of a version.
func (a App) Recorded(ctx context.Context, version string) (recorded Recorded, err error) {
	h, err := a.History(ctx)
	return recordedIn(h, err, version)
}

// readRecorded is App.Recorded for one attempt. It makes no call for an app that has never had a release.
func (w Writer) readRecorded(ctx context.Context, version string) (Recorded, error) {
	if w.cluster.Histories.KnownAbsent(w.namespace) {
		return Recorded{}, nil
	}
	h, _, err := w.readHistory(ctx)
	return recordedIn(h, err, version)
}

func recordedIn(h *history.History, readErr error, version string) (Recorded, error) {
	switch {
	case judge.HasReason(readErr, judge.HistoryUnreadable):
		return Recorded{Unreadable: readErr}, nil
	case readErr != nil:
		return Recorded{}, readErr
	default:
		return Recorded{Entry: h.Find(version), All: h.Entries}, nil
	}
}

// CheckVersion returns a ReleaseConflict if the history has a deploy's version with other content
// for its process type. Otherwise it sets Build, if that version has run one. Call it before Apply.
func (d *Deployment) CheckVersion(ctx context.Context, request spec.Workload) error {
	if len(appcache.Schedules(d.writer.cluster.Cache, d.writer.namespace, d.AppType)) > 0 {
		return &judge.Failure{
			Reason: judge.AlreadyExists, Message: "process type " + d.AppType + " has a schedule, and a deploy would run it all the time beside that",
			Hint: "Change it with a release, or terminate it first.",
		}
	}
	err := d.retry.do(ctx, func(ctx context.Context) (err error) {
		d.recorded, err = d.writer.readRecorded(ctx, request.Version)
		return err
	})
	entry := d.recorded.Entry
	if err != nil || entry == nil {
		return err
	}
	if process := entry.Release.Process(request.AppType); process != nil {
		if entry.Ran[request.AppType].Pin(process.Image, process.PullPolicy) == request.Image {
			request.Image = process.Image // The digest that it ran is no other image.
		}
		if difference := entry.Release.DifferenceOfDeploy(request); difference != "" {
			return Conflict(request.Version, difference)
		}
	}
	d.Build = d.writer.BuildOf(entry, request.AppType, request.Image)
	return nil
}

// BuildOf returns the build that an image stands for in a version of the history. Where that
// has recorded none, it is the one that the version's pods are running, if it has any.
func (w Writer) BuildOf(entry *history.Entry, appType, image string) build.Build {
	found := entry.BuildOf(appType, image)
	if found.Known() {
		return found
	}
	app := appcache.ProcessType(w.namespace, "")
	objects := w.cluster.Cache.Snapshot(app)
	for _, d := range w.cluster.Cache.Deployments(app) {
		if !found.Known() && d.Version == entry.Release.Version && d.Image == image {
			found = assess.ServingBuild(objects, d.UID, d.Template)
		}
	}
	return found
}

// refuseVariables returns a ReleaseConflict if a request has a variable that the version lacks, or
// would look for one under another key. A variable of the version that its Secret has lost may be put back.
func (r Recorded) refuseVariables(request spec.Workload) error {
	if r.Entry == nil {
		return nil
	}
	fixed, wanted := manifest.EnvKeys(envOf(r.Entry.Release)), manifest.EnvKeys(request)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		switch key, known := fixed[name]; {
		case !known:
			return Conflict(request.Version, "no value for "+name)
		case key != wanted[name]:
			return Conflict(request.Version, fmt.Sprintf("%s under the key %s of its Secret, not %s", name, key, wanted[name]))
		}
	}
	return nil
}

// refuseChange returns why a variable's value must stay, if live is or may be the only copy of a release's env.
func (r Recorded) refuseChange(version string, live *corev1.Secret, variable string) error {
	switch {
	case r.Entry != nil:
		return Conflict(version, "another value for "+variable)
	case live.Annotations[annotationMadeByRelease] != "":
		return r.Unreadable
	default:
		return nil
	}
}

// Conflict is the failure for other content under a version that is in the history. difference says what that version has.
func Conflict(version, difference string) *judge.Failure {
	return &judge.Failure{
		Reason: judge.ReleaseConflict, Message: fmt.Sprintf("release %s is in the history with %s, and cannot be changed", version, difference),
		Hint: "Give the change a new version.",
	}
}

// MovedTag is the failure for a version that is sent again, when its image's tag stands for another build than it has run.
func MovedTag(version, image string, ran, present build.Build) *judge.Failure {
	return &judge.Failure{
		Reason:  judge.ReleaseConflict,
		Message: fmt.Sprintf("release %s is in the history with %s as %s, but that tag has since moved to %s", version, image, ran.Digest, present.Digest),
		Hint:    "Give the new build a new version. To run the earlier build again, roll back to this one.",
	}
}
