package manifest

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/podsvc/podsvc/internal/app/spec"
)

func TestEnvSecret(t *testing.T) {
	w := workload(t, `"envs": {"MY_NAME": "a", "http_proxy": "b", "HTTP_PROXY": "c"}`)
	wantJSON(t, `{"apiVersion": "v1", "kind": "Secret", "type": "Opaque",
		"metadata": {"name": "shop-v7-env", "namespace": "shop",
			"labels": {"app": "shop", "heritage": "deis", "version": "v7", "type": "env"}},
		"data": {"my-name": "YQ==", "http_proxy": "Yg==", "HTTP_PROXY": "Yw=="}}`,
		deis().EnvSecret(w, EnvSecretName("shop", "v7")))
	wantJSON(t, `null`, deis().EnvSecret(workload(t, `"envs": {}`), "any"))
}

func TestAddedVariablesAreSortedInAndNeverRepeat(t *testing.T) {
	w := workload(t, `"set_pod_ip": true, "envs": {"PORT": 1, "DEIS_DEBUG": 0}`)
	wantJSON(t, `[{"name": "DEIS_DEBUG", "value": "1"},
		{"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
		{"name": "PORT", "valueFrom": {"secretKeyRef": {"name": "own", "key": "port"}}}]`,
		Options{Debug: true}.Pod(w, "one", "own").Spec.Containers[0].Env)
}

func TestEveryVariableGetsItsOwnValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := spec.Workload{Content: spec.Content{Envs: rapid.MapOf(rapid.StringMatching(`[aA_-]{1,3}`), rapid.String()).Draw(t, "envs")}}
		secret, vars := deis().EnvSecret(w, "s"), deis().Pod(w, "one", "s").Spec.Containers[0].Env
		if len(vars) != len(w.Envs) {
			t.Fatalf("got %d variables, want %d", len(vars), len(w.Envs))
		}
		for _, v := range vars {
			if got, ok := secret.Data[v.ValueFrom.SecretKeyRef.Key]; !ok || string(got) != w.Envs[v.Name] {
				t.Fatalf("%s is %q, want %q", v.Name, got, w.Envs[v.Name])
			}
		}
	})
}

func TestSharedKeysAreThoseOfDeisAndNeedOneValue(t *testing.T) {
	w := workload(t, `"shared_env_keys": true, "envs": {"no_proxy": "a", "NO_PROXY": "a"}`)
	wantJSON(t, `{"no-proxy": "YQ=="}`, deis().EnvSecret(w, "s").Data)
	if !w.SharedEnvKeys || workload(t, `"shared_env_keys": true, "envs": {"no_proxy": "a"}`).SharedEnvKeys {
		t.Error("the field must count exactly where it changes a key")
	}
	_, err := spec.AllowNone.ReadDeploy("shop", []byte(`{"image": "i", "version": "v1", "app_type": "web", "shared_env_keys": true, "envs": {"a": "1", "A": "2"}}`))
	if err == nil || !strings.Contains(err.Error(), "envs.a: shares its key with A") {
		t.Errorf("with two values: %v", err)
	}
}
