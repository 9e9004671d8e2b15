package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
)

func entryOf(t *testing.T, version, members string) *Entry {
	t.Helper()
	release, err := spec.AllowAll.ReadRelease("shop", fmt.Appendf(nil, `{"version": %q, "image": "shop:1", "processes": {"web": {}, "worker": {}}%s}`, version, members))
	if err != nil {
		t.Fatal(err)
	}
	return NewEntry(release, Job{ID: "job-" + version, By: "ann", AcceptedAt: time.Unix(0, 0).UTC()})
}

func release(h *History, entry *Entry, limit int) {
	h.NoteRelease(entry, Job{ID: entry.JobID}, map[string]Ran{"web": {Image: "shop:1", Build: build.Build{Digest: digest, Pullable: true}}, "worker": {Image: "shop:1"}})
	h.Trim(limit)
}

func secretOf(format string, data []byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: SecretName, Namespace: "shop"}, Type: SecretType, Data: map[string][]byte{formatKey: []byte(format), historyKey: data},
	}
}

func TestAnEntryThatLeavesIsRememberedForItsEnvSecret(t *testing.T) {
	const envs = `, "envs": {"A": "b"}`
	h := &History{Leftovers: []string{"v3"}}
	for _, entry := range []*Entry{entryOf(t, "v0", ""), entryOf(t, "v1", envs), entryOf(t, "v2", envs), entryOf(t, "v1", envs), entryOf(t, "v3", envs)} {
		release(h, entry, 2)
	}
	if h.Remember("v1"); !slices.Equal(h.Versions(), []string{"v3", "v1"}) || !slices.Equal(h.Leftovers, []string{"v2"}) {
		t.Errorf("the history has %v, and the leftovers %v", h.Versions(), h.Leftovers)
	}
}

func TestTheHistoryFitsItsSecret(t *testing.T) {
	h, secret := &History{}, &corev1.Secret{}
	for n := range 10 {
		release(h, entryOf(t, fmt.Sprint("v", n), `, "args": ["`+strings.Repeat("<", 100_000)+`"]`), 10)
	}
	if h.Encode(secret); len(secret.Data[historyKey]) > corev1.MaxSecretSize || len(h.Entries) != 9 {
		t.Errorf("%d entries take %d bytes", len(h.Entries), len(secret.Data[historyKey]))
	}
}

func TestAnEntryIsCurrentOnlyIfAllItsTypesAre(t *testing.T) {
	entry := entryOf(t, "v1", "")
	if !entry.IsCurrent(map[string]Template{"web": {Version: "v1"}, "worker": {Version: "v1"}, "cron": {Version: "v0"}}) || entry.IsCurrent(map[string]Template{"web": {Version: "v1"}}) {
		t.Error("want it current with both types, and not with one")
	}
}

func fixture(t *testing.T) []byte {
	data, err := os.ReadFile("testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAHistoryOfFormatOneOpensWhole(t *testing.T) {
	secret := secretOf("1", fixture(t))
	h, err := Decode(secret)
	if err != nil {
		t.Fatal(err)
	}
	newest := h.Entries[0]
	if web := newest.Release.Processes[0]; !slices.Equal(h.Versions(), []string{"v2", "v1"}) || !slices.Equal(h.Leftovers, []string{"v3"}) ||
		newest.Release.Summary() != "add coupons" || newest.CreatedBy == "" || newest.JobID == "" || newest.CreatedAt.IsZero() ||
		web.Probes.Readiness.HTTPGet.Port.IntValue() != 8000 || web.Guarded() != spec.AllowAll&^spec.AllowEnvFrom || len(newest.Release.Envs) != 2 {
		t.Errorf("it opens as %+v, with %+v", h, newest)
	}
	if newest.LastJobID != newest.JobID || newest.LastReleasedBy != newest.CreatedBy || !newest.LastReleasedAt.Equal(newest.CreatedAt) || h.Entries[1].Abandoned {
		t.Errorf("what format 1 lacks is worked out as %+v", newest)
	}
	h.Encode(secret)
	if again, err := Decode(secret); err != nil || string(secret.Data[formatKey]) != "2" || !reflect.DeepEqual(again, h) {
		t.Errorf("it is written back as %s: %v", secret.Data[historyKey], err)
	}
}

func TestARoutableReleaseIsNoOtherThanItsEntryOfFormatOne(t *testing.T) {
	const probe = `"healthcheck": {"readinessProbe": {"exec": {"command": ["true"]}}}`
	h, err := Decode(secretOf("1", []byte(`{"releases": [{"request": {"version": "v1", "image": "shop:1", "processes": {"web": {`+probe+`}, "worker": {`+probe+`}}}}]}`)))
	if err != nil {
		t.Fatal(err)
	}
	for members, same := range map[string]bool{`"routable": true`: true, `"drain_seconds": 0`: true, `"drain_seconds": 5`: false} {
		if difference := entryOf(t, "v1", ", "+probe+", "+members).Release.Difference(h.Entries[0].Release); (difference == "") != same {
			t.Errorf("with %s, the difference is %q", members, difference)
		}
	}
}

func TestAHistoryOfFormatTwoOpensWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/format2.json")
	if err != nil {
		t.Fatal(err)
	}
	secret := secretOf("2", data)
	h, err := Decode(secret)
	if err != nil {
		t.Fatal(err)
	}
	v1, v2 := h.Entries[0], h.Entries[1]
	if v1.Abandoned || !v2.Abandoned || v1.LastJobID == v1.JobID || !v1.LastReleasedAt.After(v2.LastReleasedAt) || v1.LastReleasedBy == "" ||
		!v1.Ran["web"].Pullable || len(v1.Digests()) != 2 || v1.Ran["worker"].Image != v1.Release.Image {
		t.Errorf("it opens as %+v and %+v", v1, v2)
	}
	if h.Encode(secret); !bytes.Equal(secret.Data[historyKey], data) {
		t.Errorf("it is written back as %s", secret.Data[historyKey])
	}
}

func TestWhatARollbackHasLeftBehindInFormatOneIsAbandoned(t *testing.T) {
	h, _ := Decode(secretOf("1", fixture(t)))
	slices.Reverse(h.Entries)
	data, _ := json.Marshal(h)
	if h, _ = Decode(secretOf("1", data)); h.Find("v1").Abandoned || !h.Find("v2").Abandoned {
		t.Errorf("after a rollback from v2 to v1, it opens as %+v and %+v", h.Entries[0], h.Entries[1])
	}
}

func TestAHistoryThatIsDamagedOrTamperedWithIsUnreadable(t *testing.T) {
	edited := func(old, replacement string) *corev1.Secret {
		if !bytes.Contains(fixture(t), []byte(old)) {
			t.Fatalf("the fixture has no %s", old)
		}
		return secretOf("1", bytes.Replace(fixture(t), []byte(old), []byte(replacement), 1))
	}
	opaque := secretOf("1", fixture(t))
	opaque.Type = corev1.SecretTypeOpaque
	for name, secret := range map[string]*corev1.Secret{
		"a newer format": secretOf("3", fixture(t)), "another's Secret": opaque, "empty": secretOf("1", []byte("{}")), "cut short": secretOf("1", fixture(t)[:99]),
		"an image for a digest":   edited(`"releases":[{`, `"releases":[{"ran":{"web":{"digest":"evil:1"}},`),
		"a null entry":            edited(`"releases":[`, `"releases":[null,`),
		"a probe of another host": edited(`"httpGet":{`, `"httpGet":{"host":"10.0.0.1",`),
		"an unknown field":        edited(`"web":{`, `"web":{"privileged":true,`),
		"a path for a version":    edited(`"leftovers":["`, `"leftovers":["../`),
	} {
		if _, err := Decode(secret); !errors.Is(err, ErrUnreadable) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
