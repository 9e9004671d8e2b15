package spec

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// checkReader holds what is true of every body: the error is Malformed, or
// Invalid with each field once, or the request survives storage in a job record.
func checkReader[T any](t tester, reader func(string, []byte) (T, error), body []byte) {
	t.Helper()
	got, err := reader("shop", body)
	if _, malformed := errors.AsType[Malformed](err); malformed {
		return
	}
	if err == nil {
		var stored T
		if err := json.Unmarshal(Encode(got), &stored); err != nil {
			t.Fatalf("the stored request cannot be read: %v", err)
		}
		wantEqual(t, got, stored)
		return
	}
	list := invalid(t, err)
	if len(list) == 0 || len(list) > maxFieldErrors+1 {
		t.Fatalf("got %d errors", len(list))
	}
	seen := map[string]bool{}
	for _, e := range list[:min(len(list), maxFieldErrors)] {
		if seen[e.Field] || e.Field == "" || e.Message == "" || strings.Contains(e.Message, "%!") {
			t.Fatalf("bad entry %+v in %v", e, list)
		}
		seen[e.Field] = true
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(request(everyField))
	f.Add(inUTF16("\uFEFF"+string(request(`"args": ["😀"]`)), binary.LittleEndian))
	f.Add(request(`"envs": {"PORT": 80, "A": "\ud83d\ude00"}, "healthcheck": {"livenessProbe": {"httpGet": {"httpHeaders": [{"name": "a"}]}}}`))
	f.Add([]byte(`{"for": "terminated", "labels": {"type": "web"}, "timeout": "6e1"}`))
	f.Add([]byte(`{"app_type": "web", "replicas": 3.0}`))
	f.Add([]byte(`{"all": true}`))
	f.Add([]byte(`{"image": "shop:1", ` + baseRelease + `}`))
	f.Add([]byte(`{"base": "current", "if_version": "v1", "envs": {"A": null}, "env_from": [{"secret": "a"}], "processes": {"web": {"remove": true}, "cron": null}}`))
	f.Add([]byte(`{"set": {"A": 1.10}, "unset": ["B"], "canary": {"pods": 0}, "meta": {"user": "ann"}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, reader := range []func(string, []byte) (Workload, error){AllowAll.ReadDeploy, AllowAll.ReadCreate, AllowAll.ReadRun, AllowAll.ReadRender} {
			checkReader(t, reader, body)
		}
		checkReader(t, ReadTerminate, body)
		checkReader(t, ReadScale, body)
		checkReader(t, ReadRestart, body)
		checkReader(t, ReadWait, body)
		checkReader(t, ReadRollback, body)
		checkReader(t, ReadConfigChange, body)
		checkReader(t, AllowAll.ReadRelease, body)
		if r, err := AllowAll.ReadRelease("shop", body); err == nil && r.Base != "" {
			checkReader(t, func(namespace string, changes []byte) (Release, error) {
				return AllowAll.Merge(namespace, newBase(), changes, nil)
			}, r.Changes)
		}
	})
}

func TestAnyValueInAnyFieldIsReadOrNamed(t *testing.T) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(request(everyField), &fields); err != nil {
		t.Fatal(err)
	}
	scalar := rapid.SampledFrom([]string{`null`, `""`, `" "`, `0`, `-1`, `1.5`, `1e999999`, `true`, `"web"`, `"\u0000"`, `[]`, `{}`})
	shape := rapid.SampledFrom([]string{`?`, `[?]`, `{"web": ?}`, `{"livenessProbe": {"tcpSocket": {"port": ?}}}`})
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		rapid.Check(t, func(t *rapid.T) {
			body := request(`"` + field + `": ` + strings.Replace(shape.Draw(t, "shape"), "?", scalar.Draw(t, "scalar"), 1))
			checkReader(t, AllowAll.ReadRender, body)
			if _, err := AllowAll.ReadRender("shop", body); err != nil {
				for _, e := range invalid(t, err) {
					if !strings.HasPrefix(e.Field, field) {
						t.Fatalf("%s: the error names %s", body, e.Field)
					}
				}
			}
		})
	}
}

func TestTextIsKeptExactly(t *testing.T) {
	text := rapid.String().Filter(func(s string) bool { return !strings.ContainsRune(s, 0) })
	rapid.Check(t, func(t *rapid.T) {
		envs := rapid.MapOfN(rapid.StringMatching(`[A-Za-z_][\w.-]{0,8}`), text, 1, 5).Draw(t, "envs")
		args := rapid.SliceOfN(text, 1, 5).Draw(t, "args")
		w := deployed(t, `"envs": `+string(must(json.Marshal(envs)))+`, "args": `+string(must(json.Marshal(args))))
		wantEqual(t, envs, w.Envs)
		wantEqual(t, args, w.Args)
	})
}
