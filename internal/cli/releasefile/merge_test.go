package releasefile

import (
	"strings"
	"testing"
)

const baseFile = `version: v1
image: shop:1
envs: {A: 1, B: 2, C: 3, D: ~}
annotations: {example.com/a: 1}
release_command: {args: [migrate]}
healthcheck:
  readinessProbe:
    httpGet: {port: 80}
processes:
  web:
    args: [a, b]
    cpu: 1
  worker:
    cpu: 2
  cron:
`

const laterFile = `envs: {A: null, B: , E: "null"}
healthcheck:
  readinessProbe:
    httpGet: {path: /}
processes:
  web:
    args: [null]
  worker:
  cron: {remove: true}
image: ~
`

func mergedFiles(t *testing.T) *Request {
	r, err := Read("base", []byte(baseFile))
	if err == nil {
		err = r.Merge("later", []byte(laterFile))
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestALaterFileIsMergedIntoTheEarlier(t *testing.T) {
	r := mergedFiles(t)
	const want = `{"annotations":{"example.com/a":"1"},"envs":{"B":"","D":"~","E":"null"},"healthcheck":{"readinessProbe":{"httpGet":{"path":"/"}}},` +
		`"processes":{"web":{"args":["null"],"cpu":"1"}},"release_command":{"args":["migrate"]},"version":"v1"}`
	if got := body(t, r, r.Merge("last", []byte(`{"envs": {"C": null}, "processes": {"worker": {"remove": true}}}`))); got != want {
		t.Errorf("got %s", got)
	}
	err := r.Merge("wrong", []byte("processes:\n  web:\n    remove: perhaps\n"))
	if err == nil || !strings.HasPrefix(err.Error(), "wrong:3: processes.web.remove must be true or false") {
		t.Errorf("got %v", err)
	}
}

func TestALaterFileRemovesNothingByAccident(t *testing.T) {
	for text, want := range map[string]string{
		"envs:\n#  A: 3\n":                       "later:1: envs has no value",
		"version: v2\nrelease_command:\n":        "later:2: release_command has no value",
		"processes:\n  web:\n    args:\n":        "later:3: processes.web.args has no value",
		"processes:\n  wroker: {remove: true}\n": "later:2: processes.wroker cannot be removed",
	} {
		if err := mergedFiles(t).Merge("later", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestAMergedFieldHasThePlaceOfItsValue(t *testing.T) {
	r := mergedFiles(t)
	for path, want := range map[string]string{
		"version": "base:1", "envs.B": "later:1", "envs.C": "base:3", "annotations.example.com/a": "base:4", "release_command.args[0]": "base:5",
		"processes.web.cpu": "base:12", "processes.worker.cpu": "base:14", "processes.web.args[0]": "later:7", "processes.web.args[1]": "later:7",
		"healthcheck.readinessProbe.httpGet.port": "later:4", "image": "later:10",
	} {
		if got := r.Place(path); got != want {
			t.Errorf("%s: want %s, got %s", path, want, got)
		}
	}
}
