// Package draft works out which release a request stands for, from how the app stands now: its version, its base and its config.
// It says what that release would change, and finds what would keep it from starting. It writes nothing, so a plan and a job share it.
package draft

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// App is how an app stands at one moment. It is for one goroutine.
type App struct {
	// History is empty, and Config nil, if it cannot be read. HistoryErr or ConfigErr is then the failure that says why.
	History               *history.History
	Config                config.Values
	HistoryErr, ConfigErr error
	// Live holds the templates of its process types.
	Live map[string]history.Template

	Source
	objects snapshot.Snapshot
	values  map[*history.Entry]history.Values
}

// Source is where an app is read from.
type Source struct {
	Cluster   *workload.Cluster
	Writer    workload.Writer
	Namespace string
	Limits    judge.WaitLimits
}

func (s Source) app() workload.App { return s.Writer.App(s.Limits) }

// Read reads the history and the config, and takes the Deployments from the cache.
func (s Source) Read(ctx context.Context) (*App, error) {
	return s.read(ctx, func(context.Context) (snapshot.Snapshot, error) {
		return s.Cluster.Cache.Snapshot(appcache.ProcessType(s.Namespace, "")), nil
	})
}

// ReadLive reads those too, for whatever depends on which release is current.
func (s Source) ReadLive(ctx context.Context) (*App, error) { return s.read(ctx, s.app().Objects) }

func (s Source) read(ctx context.Context, objects func(context.Context) (snapshot.Snapshot, error)) (*App, error) {
	a := &App{Source: s, values: map[*history.Entry]history.Values{}}
	var historyErr, configErr, objectsErr error
	var reads errgroup.Group
	reads.Go(func() error { a.Config, configErr = s.app().Config(ctx); return nil })
	reads.Go(func() error { a.objects, objectsErr = objects(ctx); return nil })
	a.History, historyErr = s.app().History(ctx)
	_ = reads.Wait() // The errors are kept apart, so that the same faults always give the same one.
	if judge.HasReason(historyErr, judge.HistoryUnreadable) {
		a.History, a.HistoryErr, historyErr = &history.History{}, historyErr, nil
	}
	if judge.HasReason(configErr, judge.ConfigUnreadable) {
		a.ConfigErr, configErr = configErr, nil
	}
	a.Live = appcache.Templates(s.Cluster.Cache, s.Namespace, slices.Collect(maps.Values(a.objects.Deployments)))
	return a, cmp.Or(historyErr, configErr, objectsErr)
}

// valuesOf reads a release's values once.
func (a *App) valuesOf(ctx context.Context, entry *history.Entry) (history.Values, error) {
	values, isRead := a.values[entry]
	if isRead {
		return values, nil
	}
	values, err := a.app().Values(ctx, entry)
	if err == nil {
		a.values[entry] = values
	}
	return values, err
}

// allValuesOf fails as ConfigMissing if one of them is lost.
func (a *App) allValuesOf(ctx context.Context, entry *history.Entry) (history.Values, error) {
	values, err := a.valuesOf(ctx, entry)
	if err != nil || values.Lacking == "" {
		return values, err
	}
	what := "lacks " + values.Lacking
	if len(values.All) == 0 {
		what = "is gone"
	}
	version := entry.Release.Version
	return values, &judge.Failure{
		Reason:  judge.ConfigMissing,
		Message: "Secret " + manifest.EnvSecretName(a.Namespace, version) + ", which holds the envs of release " + version + ", " + what,
		Hint:    "That Secret is the only copy of the values. Send the release again, with its envs.",
	}
}

// describeLive says what the process types run, as in "web runs v2, worker runs v1".
func (a *App) describeLive() string {
	var parts []string
	for _, appType := range slices.Sorted(maps.Keys(a.Live)) {
		parts = append(parts, appType+" runs "+a.Live[appType].Version)
	}
	return cmp.Or(strings.Join(parts, ", "), "the app has no process type")
}

// RequireVersion fails as ReleaseConflict unless a version, which may be "" for any, is the current one.
func (a *App) RequireVersion(version string) error {
	isOther := func(template history.Template) bool { return template.Version != version }
	current := a.History.Current(a.Live)
	// An app that has only had deploys has no history to say which is current.
	isCurrent := current != nil && current.Release.Version == version ||
		current == nil && a.History.Find(version) == nil && len(a.Live) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(a.Live)), isOther)
	if version == "" || isCurrent {
		return nil
	}
	found := "no release is current: " + a.describeLive()
	if current != nil {
		found = current.Release.Version + " is current"
	}
	return &judge.Failure{
		Reason: judge.ReleaseConflict, Message: "if_version is " + version + ", but " + found,
		Hint: "The app has changed since. Look at what it runs now, and send the request again if it is still wanted.",
	}
}

// Recorded returns what the history says of a version.
func (a *App) Recorded(version string) workload.Recorded {
	return workload.Recorded{Entry: a.History.Find(version), All: a.History.Entries, Unreadable: a.HistoryErr}
}

func invalid(what string, err error) error {
	wrong, isInvalid := errors.AsType[spec.Invalid](err)
	if !isInvalid {
		return err
	}
	var parts []string
	for _, field := range wrong {
		parts = append(parts, field.Field+" "+field.Message)
	}
	return &judge.Failure{Reason: judge.Rejected, Message: what + " is not a valid release: " + strings.Join(parts, "; "), Hint: "Nothing has changed. Correct those fields."}
}
