package history

import (
	"testing"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
)

func TestBothLayersComeBackFromTheEnvSecret(t *testing.T) {
	type values = map[string]string
	own, config := values{"OWN": "own", "BOTH": "own", "A_B": "own"}, values{"BOTH": "set", "SET": "set", "a-b": "set"}
	r := releaseOf(`"processes": {"web": {}}, "envs": ` + string(spec.Encode(own))).WithConfig(config)
	entry, _ := reopened(r)
	data := manifest.Options{}.EnvSecret(r.WithEnvs(r.Processes[0]), "env").Data
	wantEqual(t, "BOTH", entry.ValuesIn(data).Lacking)
	data[manifest.OverriddenKey] = spec.Encode(r.Overridden)
	wantEqual(t, Values{All: values{"OWN": "own", "A_B": "own", "BOTH": "set", "SET": "set", "a-b": "set"}, Envs: own, Config: config}, entry.ValuesIn(data))
	delete(data, "set")
	wantEqual(t, "SET", entry.ValuesIn(data).Lacking)
}

func TestAnEmptyConfigIsNotTheSameAsNone(t *testing.T) {
	for _, config := range []map[string]string{nil, {}} {
		entry, _ := reopened(releaseOf(`"processes": {"web": {}}`).WithConfig(config))
		wantEqual(t, config, entry.ValuesIn(nil).Config)
	}
}

func TestAnEntryIsComparedWithTheOneThatItReplaced(t *testing.T) {
	h := released(t, "v1", "v2", "v3", "v4")
	h.Find("v4").From, h.Find("v3").From = "v1", "hotfix"
	before := func(h *History, version string) string { return versionOf(h.Before(h.Find(version))) }
	old := must(Decode(secretOf("1", fixture(t))))
	wantEqual(t, []string{"v1", "v2", versionOf(nil), "v1", versionOf(nil)}, []string{before(h, "v4"), before(h, "v3"), before(h, "v2"), before(old, "v2"), before(old, "v1")})
}

func TestADiffKnowsTheProcessTypesThatTheEarlierReleaseLeftRunning(t *testing.T) {
	h := released(t, "v1")
	earlier := NewEntry(releaseOf(`"processes": {"web": {}}`).WithVersion("v2"), Job{})
	earlier.NoteLeft(map[string]Template{"web": {Version: "v2"}, "worker": {Version: "v1"}, "cron": {Version: "hotfix"}}, false)
	for members, want := range map[string][]string{
		`"processes": {"web": {}}`:                {"the plan from v2 to v3: keep web; leave cron, worker"},
		`"processes": {"web": {}}, "prune": true`: {"the plan from v2 to v3: keep web; remove cron, worker"},
		`"processes": {"worker": {"cpu": 1}}`:     {"the plan from v2 to v3: update worker; leave cron, web", `worker changes cpu from none to "1", version from "v1" to "v3"`},
	} {
		wantEqual(t, want, h.Compare(earlier, NewEntry(releaseOf(members).WithVersion("v3"), Job{}), Values{}, Values{}).Lines())
	}
}
