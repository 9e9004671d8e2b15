package rig

import "github.com/podsvc/podsvc/client"

// Setting returns the change of one variable of the config, with no watch.
func Setting(name, value string) client.ConfigChange {
	return client.ConfigChange{Set: map[string]string{name: value}, WatchSeconds: new(int32(0))}
}

// SetConfig starts that change.
func (a *App) SetConfig(name, value string) client.Job {
	a.T.Helper()
	return a.ChangeConfig(Setting(name, value))
}

// ChangeConfig starts any change.
func (a *App) ChangeConfig(request client.ConfigChange) client.Job {
	a.T.Helper()
	return a.Started(a.Client.ChangeConfig(a.T.Context(), a.Name, nil, request))
}

// Plan returns what a release would do.
func (a *App) Plan(request client.Release) client.Plan {
	a.T.Helper()
	response := Must(a.Client.PlanWithResponse(a.T.Context(), a.Name, request))(a.T)
	if response.JSON200 == nil {
		a.T.Fatalf("making a plan: %s", response.Body)
	}
	return *response.JSON200
}

// Diff returns what a version has changed.
func (a *App) Diff(version string) client.Diff {
	a.T.Helper()
	response := Must(a.Client.GetDiffWithResponse(a.T.Context(), a.Name, version, nil))(a.T)
	if response.JSON200 == nil {
		a.T.Fatalf("reading the diff of %s: %s", version, response.Body)
	}
	return *response.JSON200
}
