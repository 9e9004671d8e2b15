package spec

import (
	"fmt"
	"strings"
	"testing"
)

func quoted(s string, count int) string { return `"` + strings.Repeat(s, count) + `"` }

func TestWrongFieldIsNamed(t *testing.T) {
	for _, tc := range []struct{ members, field, says string }{
		{`"image": ""`, "image", "required"},
		{`"image": "A//b"`, "image", "image reference"},
		{`"image": "shop@sha256:abc"`, "image", "image reference"},
		{`"image": "https://registry.example/shop"`, "image", "scheme"},
		{`"image": ` + quoted("a", 2000), "image", "at most"},
		{`"image": true`, "image", "not a boolean"},
		{`"version": "v1/../x"`, "version", "lower-case"},
		{`"version": "V1"`, "version", "lower-case"},
		{`"version": ` + quoted("v", 64), "version", "63"},
		{`"app_type": null`, "app_type", "required"},
		{`"app_type": "Web Server"`, "app_type", "lower-case"},
		{`"app_type": ` + quoted("w", 59), "app_type", "leaves 58"},
		{`"replicas": -1`, "replicas", "0 to 5000"},
		{`"replicas": 5001`, "replicas", "0 to 5000"},
		{`"replicas": 2.5`, "replicas", "whole"},
		{`"replicas": 1e999999`, "replicas", "whole"},
		{`"replicas": 18446744073709551617`, "replicas", "whole"},
		{`"replicas": "0x10"`, "replicas", "whole"},
		{`"replicas": [1]`, "replicas", "whole"},
		{`"replcas": 2`, "replcas", `"replicas"`},
		{`"appType": "web"`, "appType", `"app_type"`},
		{`"env": {}`, "env", `"envs"`},
		{`"timeout": 1`, "timeout", `_timeout"`},
		{`"hostNetwork": true`, "hostNetwork", "not a known field"},
		{`"entrypoint": ["sh"]`, "entrypoint", `entrypoint as "command", and its command as "args"`},
		{`"command": "sh -c true"`, "command", "list of strings"},
		{`"command": [""]`, "command[0]", "program"},
		{`"command": ["sh", null]`, "command[1]", "not null"},
		{`"args": ["a\u0000"]`, "args[0]", "NUL"},
		{`"args": [["a"]]`, "args[0]", "not a list"},
		{`"args": [` + quoted("a", 131072) + `]`, "args[0]", "131071"},
		{`"lifecycle_pre_stop": {"web": "a\u0000"}`, "lifecycle_pre_stop.web", "NUL"},
		{`"envs": {"1A": "b"}`, "envs.1A", "valid name"},
		{`"envs": {"": "b"}`, `envs.""`, "valid name"},
		{`"envs": {` + quoted("A", 254) + `: "b"}`, "envs." + strings.Repeat("A", 101) + "...", "253"},
		{`"envs": {"A": 1, "A": 2}`, "envs.A", "more than once"},
		{`"envs": {"A": "\ud800"}`, "envs.A", "surrogate"},
		{`"envs": {"A": "\udc00\ud800"}`, "envs.A", "surrogate"},
		{`"envs": {"A": ` + quoted("a", 131070) + `}`, "envs.A", "131069"},
		{`"memory": "2G/1G"`, "memory", "above its limit"},
		{`"memory": {"web": "lots"}`, "memory.web", "512M"},
		{`"memory": {"Web": "1G"}`, "memory.Web", "case"},
		{`"memory": {"limits": "1G"}`, "memory", "by app type"},
		{`"memory": "1G/"`, "memory", "512M"},
		{`"cpu": "1/2/3"`, "cpu", "cores"},
		{`"cpu": -1`, "cpu", "negative"},
		{`"tags": {"a b": "c"}`, "tags.a b", "key"},
		{`"tags": {"a": "b c"}`, "tags.a", "63"},
		{`"labels": {"heritage": "x"}`, "labels.heritage", "overridden"},
		{`"labels": {"pod-template-hash": "x"}`, "labels.pod-template-hash", "overridden"},
		{`"labels": {"podsvc.io/job": "x"}`, "labels.podsvc.io/job", "reserved"},
		{`"annotations": {"PodSvc.io/job": "x"}`, "annotations.PodSvc.io/job", "reserved"},
		{`"annotations": {"a/b/c": "x"}`, "annotations.a/b/c", "key"},
		{`"annotations": {"a": ` + quoted("a", 128<<10) + `}`, "annotations", "bytes"},
		{`"annotations": {"controller.kubernetes.io/pod-deletion-cost": "low"}`, "annotations.controller.kubernetes.io/pod-deletion-cost", "whole"},
		{`"release_summary": ` + quoted("a", 128<<10+1), "release_summary", "bytes"},
		{`"build_type": "buildpak"`, "build_type", "buildpack"},
		{`"image_pull_policy": "Sometimes"`, "image_pull_policy", "IfNotPresent"},
		{`"image_pull_secret_name": "My Secret"`, "image_pull_secret_name", "lower-case"},
		{`"restartPolicy": "Never"`, "restartPolicy", "bare pod"},
		{`"routable": "maybe"`, "routable", "true or false"},
		{`"deploy_timeout": 0`, "deploy_timeout", "from 1"},
		{`"grace": 5`, "grace", "an object"},
		{`"grace": {"pull": 5}`, "grace.pull", `"image_pull"`},
		{`"restricted": true, "run_as_user": 0`, "run_as_user", "root"},
	} {
		t.Run(fmt.Sprintf("%.50s", tc.members), func(t *testing.T) { wantRefused(t, tc.members, tc.field, tc.says) })
	}
}

func wantRefused(t *testing.T, members, field, says string) {
	t.Helper()
	_, err := AllowAll.ReadDeploy("shop", request(members))
	wantFields(t, err, field)
	if message := invalid(t, err)[0].Message; !strings.Contains(message, says) {
		t.Errorf("%q does not say %q", message, says)
	}
}

func TestLongestValuesAreAccepted(t *testing.T) {
	digest := "registry.example:5000/a/b:v1@sha256:" + strings.Repeat("0", 64)
	w := deployed(t, `"image": "`+digest+`", "app_type": `+quoted("w", 58)+`, "envs": {"A": `+quoted("a", 131069)+`}`)
	wantEqual(t, digest, w.Image)
	wantEqual(t, 131069, len(w.Envs["A"]))
}

func TestAnnotationsGrantNothing(t *testing.T) {
	for _, key := range []string{
		"container.apparmor.security.beta.kubernetes.io/shop-web", "seccomp.security.alpha.kubernetes.io/pod",
		"container.seccomp.security.alpha.kubernetes.io/shop-web", "kubernetes.io/config.mirror",
		"scheduler.alpha.kubernetes.io/tolerations", "k8s.v1.cni.cncf.io/networks", "io.kubernetes.cri-o.Devices",
		"iam.amazonaws.com/role",
	} {
		wantRefused(t, `"annotations": {"`+key+`": "unconfined"}`, "annotations."+key, "not allowed")
	}
	w := deployed(t, `"annotations": {"prometheus.io/port": 9090, "cluster-autoscaler.kubernetes.io/safe-to-evict": true}`)
	wantEqual(t, map[string]string{"prometheus.io/port": "9090", "cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}, w.Annotations)
}

func TestEveryWrongFieldAtOnceInOneOrder(t *testing.T) {
	for _, body := range []string{
		`{"zzz": 1, "replicas": -1, "memory": "lots", "envs": {"2": 1, "1": 1}, "app_type": "web", "version": 1}`,
		`{"version": 1, "app_type": "web", "envs": {"1": 1, "2": 1}, "memory": "lots", "replicas": -1, "zzz": 1}`,
	} {
		_, err := AllowAll.ReadDeploy("Shop", []byte(body))
		wantFields(t, err, "namespace", "image", "envs.1", "envs.2", "memory", "replicas", "zzz")
	}
}

func TestErrorsAreBounded(t *testing.T) {
	members := make([]string, 10000)
	for i := range members {
		members[i] = fmt.Sprintf(`"key%d": 1`, i)
	}
	_, err := AllowAll.ReadDeploy("shop", request(strings.Join(members, ",")))
	list := invalid(t, err)
	wantEqual(t, 51, len(list))
	wantEqual(t, "body", list[50].Field)
}

func TestErrorsHoldNoEnvValue(t *testing.T) {
	for _, body := range [][]byte{
		request(`"routable": true, "envs": {"PORT": "hunter2"}`),
		request(`"envs": {"A": "hunter2\u0000"}`),
		request(`"envs": {"A": {"value": "hunter2"}}`),
		request(`"envs": {"A=hunter2": ""}`),
		request(`"envs": ["A=hunter2"]`),
		request(`"envs": "A=hunter2"`),
		request(`"A=hunter2": 1`),
		[]byte(`{"envs": {"A": hunter2}}`),
	} {
		if _, err := AllowAll.ReadDeploy("shop", body); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got error %v", body, err)
		}
	}
}
