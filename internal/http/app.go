package httpapi

import (
	"cmp"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/status"
)

func (s *server) getStatus(w http.ResponseWriter, r *http.Request) error {
	if err := cmp.Or(paramsOf(r).err(), s.requireCurrent()); err != nil {
		return err
	}
	app, err := s.Cluster.Status(r.Context(), namespaceOf(r))
	if err != nil {
		return err
	}
	status := wireApp(app)
	for _, process := range status.Processes {
		if err := s.redactEvidence(r, app.Namespace, process.Problem); err != nil {
			return err
		}
	}
	return writeJSON(w, http.StatusOK, status)
}

// listApps needs no redacting, since a listed app has no evidence.
func (s *server) listApps(w http.ResponseWriter, r *http.Request) error {
	params := paramsOf(r)
	healths, limit, cursor := oneOfEach(params, "health", assess.Healths()), pageSize(params), params.text("cursor")
	if cursor != "" && len(validation.IsDNS1123Label(cursor)) > 0 {
		params.reject("cursor", "must be the next_cursor of an earlier page")
	}
	if err := cmp.Or(params.err(), s.requireCurrent()); err != nil {
		return err
	}
	visible := &visibility{server: s, request: r, tryEverywhere: true}
	list := wire.AppList{Items: []wire.AppStatus{}}
	for app := range s.Cluster.Apps(r.Context(), cursor) {
		if len(healths) > 0 && !slices.Contains(healths, app.Health) || !visible.shows(app.Namespace) {
			continue
		}
		if len(list.Items) == cmp.Or(limit, defaultPageSize) {
			list.NextCursor = &list.Items[len(list.Items)-1].Namespace
			break
		}
		list.Items = append(list.Items, wireApp(app))
	}
	if visible.err != nil {
		return visible.err
	}
	return writeJSON(w, http.StatusOK, list)
}

func wireApp(app status.App) wire.AppStatus {
	return wire.AppStatus{Namespace: app.Namespace, Health: wire.Health(app.Health), Processes: convertAll(app.Processes, wireProcess)}
}

func wireProcess(process status.Process) wire.ProcessStatus {
	answer := wire.ProcessStatus{
		AppType: process.AppType, Version: process.Version, Image: process.Image, Desired: process.Desired, Ready: process.Ready,
		Health: wire.Health(process.Health), JobID: orNull(process.JobID), Problem: wireFailure(process.Problem),
	}
	if s := process.Schedule; s != nil {
		answer.Schedule, answer.TimeZone, answer.LastRun, answer.NextRun = &s.Cron, &s.TimeZone, timeOrNull(s.LastRun), timeOrNull(s.NextRun)
	}
	return answer
}
