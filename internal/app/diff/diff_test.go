package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podsvc/podsvc/internal/app/spec"
)

func sideOf(t *testing.T, version, members string) Side {
	t.Helper()
	release, err := spec.AllowAll.ReadRelease("shop", fmt.Appendf(nil, `{"version": %q, "image": "shop:1", %s}`, version, members))
	if err != nil {
		t.Fatal(err)
	}
	return SideOf(release, release.Envs)
}

func wantLines(t *testing.T, d Diff, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, d.Lines()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestEachProcessTypeGetsItsAction(t *testing.T) {
	v1 := sideOf(t, "v1", `"processes": {"web": {"memory": "1G"}, "worker": {}, "old": {}}`)
	v2 := sideOf(t, "v2", `"processes": {"web": {"cpu": 1}, "worker": {}, "new": {}}`)
	const web = `web changes cpu from none to "1", memory from "1Gi" to none`
	wantLines(t, Between(v1, v2, false), "the plan from v1 to v2: create new; update web; keep worker; leave old", web)
	wantLines(t, Between(v1, v2, true), "the plan from v1 to v2: create new; update web; keep worker; remove old", web)
	wantLines(t, Between(Side{}, v1, false), "the plan from no release to v1: create old, web, worker")
	if created := Between(v1, v2, false).Processes[0]; !cmp.Equal(created.Changes, []spec.FieldChange{{Field: "image", To: []byte(`"shop:1"`)}}) {
		t.Errorf("the new type is %+v", created)
	}
}

func TestAVariableUpdatesEveryProcessAndIsOnlyNamed(t *testing.T) {
	v1 := sideOf(t, "v1", `"envs": {"SAME": "hunter2", "GONE": "hunter2", "OTHER": "hunter2", "EMPTY": ""}, "processes": {"web": {}}`)
	v2 := sideOf(t, "v2", `"envs": {"SAME": "hunter2", "NEW": "", "OTHER": "hunter3", "EMPTY": ""}, "processes": {"web": {}}`)
	wantLines(t, Between(v1, v2, false), "the plan from v1 to v2: update web", "variables: added NEW; changed OTHER; removed GONE")
}

func TestAValueThatIsLostCountsAsChanged(t *testing.T) {
	release := spec.Release{Version: "v1", Envs: map[string]string{"A": ""}}
	known, lost := SideOf(release, release.Envs), SideOf(release, nil)
	for _, d := range []Diff{Between(lost, known, false), Between(known, lost, false)} {
		if !cmp.Equal(d.Variables, Variables{Changed: []string{"A"}}) {
			t.Errorf("the variables are %+v", d.Variables)
		}
	}
}

func TestALogLineLeavesOutWhatIsLong(t *testing.T) {
	long := sideOf(t, "v2", `"processes": {"web": {"args": ["`+strings.Repeat("x", 200)+`"]}}`)
	wantLines(t, Between(sideOf(t, "v1", `"processes": {"web": {}}`), long, false), "the plan from v1 to v2: update web", "web changes args")
	if line := Names(strings.Fields(strings.Repeat("NAME ", 1000))); len(line) > longestList+len("…") {
		t.Errorf("a list of names has %d bytes", len(line))
	}
}
