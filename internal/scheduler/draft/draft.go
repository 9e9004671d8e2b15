package draft

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
)

// Draft is what a request has turned out to stand for. Its JSON is part of the record format.
type Draft struct {
	// Chosen is the release, without the config, if that is not the request's own but for its version.
	Chosen *spec.Release `json:"chosen,omitempty"`
	// Version is the release's. It is "" for a change of config that has no release to make. Automatic means that podsvc has chosen it.
	Version   string `json:"version,omitempty"`
	Automatic bool   `json:"automatic,omitempty"`
	// Config is the app's, as the job leaves it.
	Config config.Change `json:"config,omitzero"`
	// Builds holds, by process type, what an image has to stand for, since it has run before.
	Builds map[string]build.Build `json:"builds,omitempty"`
	// Notes are lines for the log, and Warnings are for the job's result.
	Notes    []string        `json:"-"`
	Warnings []judge.Warning `json:"-"`
}

// Release returns the release that the draft makes of a request's, with the config laid over it.
func (d Draft) Release(request spec.Release) spec.Release {
	return cmp.Or(d.Chosen, &request).WithVersion(d.Version).WithConfig(d.Config.Values)
}

// Release works out a release. otherVersions returns those that the app's jobs have had.
func (a *App) Release(ctx context.Context, request spec.Release, otherVersions func() []string) (d Draft, err error) {
	if err := cmp.Or(a.ConfigErr, a.RequireVersion(request.IfVersion)); err != nil {
		return d, err
	}
	values, err := a.lastingConfig(ctx, &d)
	if err != nil {
		return d, err
	}
	d.Config = config.Between(a.Config, values)
	if request.Base == "" {
		release, differs, err := a.Cluster.Manifest.Allowed.WithPortOf(request, values)
		if err != nil {
			return d, invalid("the request, with the app's config,", err)
		}
		if differs {
			d.Chosen = &release
		}
		return a.complete(d, request, request.Version, otherVersions)
	}
	entry, err := a.findBase(ctx, request.Base)
	if err != nil {
		return d, err
	}
	base, err := a.baseOf(ctx, &d, entry, request.Base == spec.Current, request.Changes)
	if err != nil {
		return d, err
	}
	base.DropWaitLimits()
	if err := a.merge(&d, entry, base, request.Changes); err != nil {
		return d, err
	}
	return a.complete(d, request, request.Version, otherVersions)
}

// ChangeConfig works out a change of config: the current release again, with no release command.
func (a *App) ChangeConfig(ctx context.Context, request spec.ConfigChange, otherVersions func() []string) (d Draft, err error) {
	if err := cmp.Or(a.ConfigErr, a.HistoryErr, a.RequireVersion(request.IfVersion)); err != nil {
		return d, err
	}
	values, err := a.lastingConfig(ctx, &d)
	if err != nil {
		return d, err
	}
	d.Config = config.Between(a.Config, values.With(request))
	if size := spec.SizeOfVariables(d.Config.Values); size > config.MaxBytes && size > spec.SizeOfVariables(values) {
		return d, &judge.Failure{
			Reason: judge.Rejected, Message: fmt.Sprintf("the config's names and values would come to %d bytes, and may come to %d KiB", size, config.MaxBytes>>10),
			Hint: "Nothing has changed. Unset some variables, or keep large values in a Secret of their own (env_from, volumes).",
		}
	}
	hasProcess := func(entry *history.Entry) bool {
		return slices.ContainsFunc(entry.Release.Types(), func(appType string) bool { _, is := a.Live[appType]; return is })
	}
	if !slices.ContainsFunc(a.History.Entries, hasProcess) {
		d.Warnings = unknownVariables(request.Unset, values)
		return d, nil
	}
	entry, err := a.findBase(ctx, spec.Current)
	if err != nil {
		return d, err
	}
	base, err := a.baseOf(ctx, &d, entry, true, nil)
	if err != nil {
		return d, err
	}
	if err := a.merge(&d, entry, base, request.Changes); err != nil {
		return d, err
	}
	d.Chosen.Command, d.Warnings = nil, unknownVariables(request.Unset, entry.Release.WithConfig(values).Envs)
	return a.complete(d, spec.Release{}, request.Version, otherVersions)
}

// unknownVariables warns of the names that are to be unset and that the app lacks, since the variable that was meant stays.
func unknownVariables(unset []string, variables map[string]string) []judge.Warning {
	unknown := slices.DeleteFunc(slices.Clone(unset), func(name string) bool { _, known := variables[name]; return known })
	if len(unknown) == 0 {
		return nil
	}
	return []judge.Warning{{Reason: judge.NotFound, Message: "there is no variable " + diff.Names(unknown) + " to unset"}}
}

// lastingConfig returns the app's config. If someone has deleted its Secret, that is the newest release's, so that no release drops the passwords.
func (a *App) lastingConfig(ctx context.Context, d *Draft) (config.Values, error) {
	if a.Config != nil || len(a.History.Entries) == 0 || len(a.History.Entries[0].Config) == 0 {
		return a.Config, nil
	}
	newest := a.History.Entries[0]
	values, err := a.valuesOf(ctx, newest)
	d.Notes = append(d.Notes, "Secret "+config.SecretName+" is gone, so the config is taken from "+newest.Release.Version+"; to remove a variable, unset it")
	return values.Config, err
}

// complete gives a draft its version.
func (a *App) complete(d Draft, request spec.Release, version string, otherVersions func() []string) (Draft, error) {
	if d.Version = version; version == "" {
		d.Version, d.Automatic = a.nextVersion(otherVersions()), true
	}
	release := d.Release(request)
	if entry := a.History.Find(d.Version); entry != nil {
		d.Builds = a.BuildsOf(entry, release)
	}
	if release.HasTooManyVariables() {
		return d, &judge.Failure{
			Reason: judge.Rejected, Message: fmt.Sprintf("with the config, each of the %d process types would list %d variables, which is too many", len(release.Processes), len(release.Envs)),
			Hint: "Nothing has changed. Process types times variables may come to 100,000.",
		}
	}
	return d, nil
}

// findBase takes spec.Current or a version.
func (a *App) findBase(ctx context.Context, base string) (*history.Entry, error) {
	entry := a.History.Find(base)
	if base == spec.Current {
		entry = a.History.Current(a.Live)
	}
	versions := strings.Join(a.History.Versions(), ", ")
	switch {
	case entry != nil:
		return entry, nil
	case a.HistoryErr != nil:
		return nil, a.HistoryErr
	case versions == "":
		return nil, cmp.Or(a.Writer.CheckNamespace(ctx), &judge.Failure{
			Reason: judge.NotFound, Message: "the app's history has no release to go on from", Hint: "Send a whole release first. A deploy does not get into the history.",
		})
	case base != spec.Current:
		return nil, &judge.Failure{Reason: judge.NotFound, Message: "the history has no release " + base + "; it has " + versions, Hint: "Name one of those in base."}
	default:
		return nil, &judge.Failure{
			Reason: judge.ReleaseConflict, Message: "no release of the history is current, and going on from one would undo what has been deployed since: " + a.describeLive(),
			Hint: "Roll back, or send a release: a whole one, or one whose base is among " + versions + ".",
		}
	}
}

// baseOf returns an entry as a base. One that is taken for being current does not bring back a process type that has been terminated, unless changes name it.
func (a *App) baseOf(ctx context.Context, d *Draft, entry *history.Entry, asCurrent bool, changes json.RawMessage) (spec.Base, error) {
	values, err := a.allValuesOf(ctx, entry)
	if err != nil {
		return nil, err
	}
	base, version := spec.NewBase(entry.AsSent(), values.Envs), entry.Release.Version
	if entry.Sent == nil {
		d.Notes = append(d.Notes, version+" was made by an earlier podsvc, which did not keep its release command, so it is a base with no command")
	}
	named := spec.ProcessesIn(changes)
	for _, appType := range entry.Release.Types() {
		if _, exists := a.Live[appType]; asCurrent && !exists && !slices.Contains(named, appType) {
			base.DropProcess(appType)
			d.Notes = append(d.Notes, appType+" has been terminated since "+version+", and is left out")
		}
	}
	return base, nil
}

// merge gives a draft its release, in which an image that has not changed stands for the build that the base has run.
func (a *App) merge(d *Draft, entry *history.Entry, base spec.Base, changes json.RawMessage) error {
	release, err := a.Cluster.Manifest.Allowed.Merge(a.Namespace, base, changes, d.Config.Values)
	if err != nil {
		return invalid("the request, merged into "+entry.Release.Version+",", err)
	}
	d.Chosen, d.Builds = &release, a.BuildsOf(entry, release)
	if same := slices.DeleteFunc(release.Types(), func(appType string) bool { return !d.Builds[appType].Known() }); len(same) > 0 {
		d.Notes = append(d.Notes, "the image of "+diff.Names(same)+" has not changed, so it is the build that "+entry.Release.Version+" ran")
	}
	return nil
}

// BuildsOf returns, by process type, the builds that an entry has run for a release's images.
func (a *App) BuildsOf(entry *history.Entry, release spec.Release) map[string]build.Build {
	builds := map[string]build.Build{}
	for _, part := range append(release.Commands(), release.Processes...) {
		ownType := part.AppType
		if earlier := entry.Release.Process(ownType); earlier != nil && earlier.Image != part.Image {
			ownType = "" // Only another type can have run this image.
		}
		if ran := a.Writer.BuildOf(entry, ownType, part.Image); ran.Known() {
			builds[part.AppType] = ran
		}
	}
	return builds
}

// GoBack returns how a rollback to an entry leaves the config, and the values that its pods get. It fails if the entry's env Secret has lost one.
// The config stays as it is if the entry was made before there was any, or if it cannot be read.
func (a *App) GoBack(ctx context.Context, entry *history.Entry) (config.Change, map[string]string, error) {
	values, err := a.allValuesOf(ctx, entry)
	if len(values.All) == len(entry.Release.Envs) && judge.HasReason(err, judge.ConfigMissing) {
		err = nil // It has lost only a value that no pod gets.
	}
	if err != nil || values.Config == nil || a.ConfigErr != nil {
		return config.Change{}, values.All, err
	}
	return config.Between(a.Config, values.Config), values.All, nil
}
