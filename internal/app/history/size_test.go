package history

import (
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/test/cost"
)

// processes returns the members of so many process types that state nothing.
func processes(count int) string {
	var members []string
	for n := range count {
		members = append(members, fmt.Sprintf(`"t%d":{}`, n))
	}
	return strings.Join(members, ",")
}

// largest returns the largest release of a shape that is accepted, to within a few bytes.
func largest(t *testing.T, shape string) (release spec.Release) {
	const step, maxBody = 64, 256 << 10
	sort.Search(maxBody/step, func(n int) bool {
		read, err := spec.AllowAll.ReadRelease("shop", cost.Fill(`{"version": "v1", "image": "shop:1", `+shape+`}`, n*step))
		if err == nil {
			release = read
		}
		return err != nil
	})
	if release.Size() < 256<<10 {
		t.Fatalf("the largest of %.80s has only %d bytes", shape, release.Size())
	}
	return release
}

func TestAnyTwoOfTheLargestReleasesAreKeptAndReadBack(t *testing.T) {
	for _, shape := range []string{
		`"run_timeout": 60, "annotations": {"pad": "«x»"}, "processes": {` + processes(8) + `}`,
		`"args": ["«<»"], "envs": {«"VARIABLE_§":0,»"A":0}, "processes": {"own": {"args": []}, ` + processes(4) + `}`,
		`"args": [«"x",»«0,»"«` + "\u2028" + `»"], "processes": {"web": {}}`,
		`"release_summary": "«&»", "processes": {` + processes(50) + `}`,
		`"healthcheck": {"livenessProbe": {"exec": {"command": ["«x»"]}}}, "envs": {"PORT": 1}, "processes": {"a": {"routable": true}, "b": {"routable": true}, ` + processes(2) + `}`,
	} {
		h, secret, release := &History{}, secretOf("2", nil), largest(t, shape)
		for _, version := range []string{"v0", "v1"} {
			release.Version = version
			ran := map[string]Ran{}
			for _, appType := range release.Types() {
				ran[appType] = Ran{Image: strings.Repeat("a", 1024), Build: build.Build{Digest: digest, Pullable: true}}
			}
			h.NoteRelease(NewEntry(release, Job{}), Job{}, ran)
			h.Trim(10)
		}
		h.Encode(secret)
		read, err := Decode(secret)
		if err != nil || len(read.Entries) != 2 || len(secret.Data[historyKey]) > corev1.MaxSecretSize {
			t.Fatalf("%.80s: %v of %d bytes: %v", shape, h.Versions(), len(secret.Data[historyKey]), err)
		}
		if difference := read.Entries[0].Release.Difference(release); difference != "" {
			t.Errorf("%.80s comes back with %s", shape, difference)
		}
	}
}

func TestAHistoryOfManyLargeReleasesStaysReadable(t *testing.T) {
	h, secret := &History{}, secretOf("2", nil)
	large := largest(t, `"args": ["«x»"], "processes": {`+processes(50)+`}`)
	for n := range 40 {
		large.Version = fmt.Sprint("v", n)
		h.Entries = append(h.Entries, NewEntry(large, Job{}))
	}
	h.Trim(100)
	h.Encode(secret)
	if _, err := Decode(secret); err != nil || len(h.Entries) < 10 {
		t.Errorf("with %d entries: %v", len(h.Entries), err)
	}
}

// inFormat1 returns a history of one release, as format 1 had it: each process has its own copy of the fields.
func inFormat1(t *testing.T, types int, fields map[string]any) *History {
	each := map[string]any{}
	for n := range types {
		each[fmt.Sprint("t", n)] = fields
	}
	data, _ := json.Marshal(map[string]any{"releases": []any{map[string]any{"request": map[string]any{"version": "v1", "image": "shop:1", "processes": each}}}})
	secret := secretOf("1", data)
	h, err := Decode(secret)
	if err == nil {
		h.Encode(secret)
		h, err = Decode(secret)
	}
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestFormatOneOpensWithAReleaseThatReadsAsTooLarge(t *testing.T) {
	h := inFormat1(t, 8, map[string]any{"annotations": map[string]string{"pad": strings.Repeat("x", 64<<10)}})
	if size := len(h.Entries[0].Request); size > 66<<10 {
		t.Errorf("it is written back in %d bytes", size)
	}
}

func TestFormatOneOpensWithMountPathsThatDifferByASpace(t *testing.T) {
	volumes := []spec.Volume{{Path: "/data ", EmptyDir: true}, {Path: "/data", EmptyDir: true}}
	if got := inFormat1(t, 1, map[string]any{"volumes": volumes}).Entries[0].Release.Processes[0].Volumes; !slices.Equal(got, volumes) {
		t.Errorf("they come back as %+v", got)
	}
}
