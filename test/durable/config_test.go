package durable

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/test/rig"
)

// overConfig sets PASSWORD to "old", over another value in v1's envs, before it asks for the request. With the password "wrong", web exits and never gets ready.
func overConfig(request func(*rig.App) rig.Request) func(*rig.App) rig.Request {
	return func(app *rig.App) rig.Request {
		app.Succeed(app.SetConfig("PASSWORD", "old"))
		r, web := app.WholeApp("v1"), app.Web(`[ "$PASSWORD" != wrong ] || { sleep 1; exit 3; }; `+rig.Serve)
		r.Envs["PASSWORD"], r.Processes["web"] = "overridden", client.Process{Args: web.Args, Healthcheck: web.Healthcheck, MaxRestarts: new(int32(0)), DrainSeconds: new(int32(0))}
		app.Succeed(app.Release(r))
		return request(app)
	}
}

// wantPassword checks that the config, the newest release of the history and all pods agree.
func wantPassword(app *rig.App, want string) {
	t, secrets := app.T, map[string]*corev1.Secret{}
	t.Helper()
	for _, secret := range app.Secrets() {
		secrets[secret.Name] = &secret
	}
	if values := rig.Must(config.Decode(secrets[config.SecretName]))(t); len(values) != 1 || values["PASSWORD"] != want {
		t.Errorf("the config is %q, want the password %q", values, want)
	}
	newest := rig.Must(history.Decode(secrets[history.SecretName]))(t).Entries[0]
	values := newest.ValuesIn(secrets[manifest.EnvSecretName(app.Name, newest.Release.Version)].Data)
	if values.Config["PASSWORD"] != want || values.Envs["PASSWORD"] != "overridden" || values.Lacking != "" {
		t.Errorf("%s has the values %+v, want the password %q", newest.Release.Version, values, want)
	}
	agreeing := 0
	for _, pod := range app.LivePods() {
		for _, variable := range pod.Spec.Containers[0].Env {
			if variable.Name != "PASSWORD" {
				continue
			}
			if from := variable.ValueFrom.SecretKeyRef; secrets[from.Name] != nil && string(secrets[from.Name].Data[from.Key]) == want {
				agreeing++
			}
		}
	}
	if all := len(app.LivePods()); agreeing != all || all != len(newest.Release.Processes) {
		t.Errorf("%d of %d pods have the password %q", agreeing, all, want)
	}
}
