package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func decoded(data []byte) (fields map[string]any) {
	return must(fields, json.Unmarshal(data, &fields))
}

func releaseOf(members string) spec.Release {
	return must(spec.AllowAll.ReadRelease("shop", []byte(`{"version": "v1", "image": "shop:1", `+members+`}`)))
}

// reopened returns a release's entry after it has been through a Secret, and what that has stored.
func reopened(r spec.Release) (*Entry, string) {
	secret := &corev1.Secret{}
	secret.Namespace = "shop"
	(&History{Entries: []*Entry{NewEntry(r, Job{})}}).Encode(secret)
	return must(Decode(secret)).Entries[0], string(secret.Data[historyKey])
}

// goneOnFrom returns the release that changes make of an entry.
func goneOnFrom(entry *Entry, changes string) spec.Release {
	return must(spec.AllowAll.Merge("shop", spec.NewBase(entry.AsSent(), map[string]string{"PORT": "8000"}), []byte(changes), nil))
}

func TestAReleaseIsKeptAsItWasSentWithoutItsValues(t *testing.T) {
	const sent = `"memory": "1G", "release_command": {"args": ["migrate"]}, "processes": {"web": {"memory": "1G", "routable": true}, "worker": {}}`
	entry, stored := reopened(releaseOf(sent + `, "envs": {"B": "hunter2", "A": "hunter2"}, "supersede": true, "if_version": "v0", "meta": {"user": "ann"}`))
	wantEqual(t, decoded([]byte(`{"version": "v1", "image": "shop:1", "env_names": ["A", "B"], `+sent+`}`)), decoded(spec.Encode(entry.ReadBack())))
	wantEqual(t, false, strings.Contains(stored, "hunter2") || entry.Release.Command != nil)
}

func TestALargeFieldIsStoredOnceAndReadBackInEachOfItsPlaces(t *testing.T) {
	large := strings.Repeat("<", 2*worthSharing)
	r := releaseOf(`"annotations": {"b": "` + large + `", "a": "c"}, "processes": {"web": {"args": ["` + large + `"]}, "worker": {"annotations": {"a": "c", "b": "` + large + `"}}}`)
	entry, stored := reopened(r)
	wantEqual(t, 2, strings.Count(stored, large))
	want := decoded(r.Sent)
	want["version"] = "v1"
	wantEqual(t, want, decoded(entry.AsSent()))
}

func TestAReleaseThatIsTooLargeToKeepTwiceIsStillABase(t *testing.T) {
	// Numbers are stored as strings, so the two forms cannot share them.
	r := releaseOf(`"args": [` + strings.Repeat("1234567,", 24_000) + `0], "envs": {"PORT": 8000}, "release_command": {"args": ["migrate"]}, "run_timeout": 9,
		"processes": {"web": {"cpu": 1}, "worker": {}}`)
	entry, stored := reopened(r)
	next := goneOnFrom(entry, `{}`)
	wantEqual(t, []any{true, "", []string{"migrate"}, int32(9)}, []any{len(stored) < maxBothForms && len(entry.Sent.Fields) == 1, next.Difference(r), next.Command.Args, next.Command.RunTimeout})
}

func TestAnEntryOfFormatOneIsABaseWithWhatItsProcessesShareAtTheTop(t *testing.T) {
	entry := must(Decode(secretOf("1", fixture(t)))).Entries[0]
	wantEqual(t, []string{"COLOUR", "PORT"}, entry.EnvNames())
	wantEqual(t, "", goneOnFrom(entry, `{"envs": {"COLOUR": "red"}}`).Difference(entry.Release))
	next := goneOnFrom(entry, `{"image": "shop:9", "memory": "1G"}`)
	web, worker := next.Processes[0], next.Processes[1]
	wantEqual(t, []any{"shop:9", "shop:9", "64Mi", "1Gi", true},
		[]any{web.Image, worker.Image, web.Resources.Limits.Memory().String(), worker.Resources.Limits.Memory().String(), next.Command == nil})
}

func sentFixture() []byte { return must(os.ReadFile("testdata/format2-sent.json")) }

func TestAHistoryOfFormatTwoKeepsHowEachReleaseWasSent(t *testing.T) {
	secret := secretOf("2", sentFixture())
	h := must(Decode(secret))
	v2, v1 := h.Entries[0], h.Entries[1]
	wantEqual(t, []any{"v3", "v1", map[string]int32{"web": 1}, map[string]string{"worker": "v1"}, true, map[string]string{"user": "ada"}},
		[]any{h.Failed, v2.From, v2.Counts, v2.Left, v1.Pruned, v1.Meta})
	wantEqual(t, [][]string{{"PASSWORD"}, {"PASSWORD", "RELEASE"}}, [][]string{v2.Config, v2.EnvNames()})
	next := goneOnFrom(v2, `{}`)
	wantEqual(t, []any{[]string{"true"}, strings.Repeat("long ", 220), 1}, []any{next.Command.Command, next.Processes[0].Annotations["notes"], len(v2.Sent.Shared)})
	h.Encode(secret)
	wantEqual(t, string(sentFixture()), string(secret.Data[historyKey]))
}

func TestAnEntryWhoseLayersDisagreeIsUnreadable(t *testing.T) {
	for old, replacement := range map[string]string{
		`"config":["PASSWORD"]`: `"config":["OTHER"]`, `"fields":{"":`: `"fields":{"a":`, `"sent":{`: `"sent":{"fields":{"":{"envs":{"OTHER":""}}}},"other":{`,
	} {
		if _, err := Decode(secretOf("2", bytes.Replace(sentFixture(), []byte(old), []byte(replacement), 1))); !errors.Is(err, ErrUnreadable) {
			t.Errorf("with %s: %v", replacement, err)
		}
	}
}
