package draft_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/status"
)

// anyMembers returns some members of an object, each with one of its values.
func anyMembers(t *rapid.T, most int, values map[string][]string) (members []string) {
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(values))), 0, most, rapid.ID).Draw(t, "keys") {
		members = append(members, fmt.Sprintf("%q: %s", key, rapid.SampledFrom(values[key]).Draw(t, key)))
	}
	return members
}

func object(members []string) string { return "{" + strings.Join(members, ", ") + "}" }

func anyFields(t *rapid.T) []string {
	return anyMembers(t, 3, map[string][]string{
		"replicas": {`0`, `2`, `null`}, "memory": {`"1G"`, `"64M/1024M"`, `{"web": "2G"}`, `null`}, "cpu": {`0.5`, `"500m"`, `""`},
		"args": {`["a"]`, `["` + strings.Repeat("<long>", 200) + `"]`, `[]`}, "labels": {`{"a": "b"}`, `{"a": null, "c": "d"}`}, "routable": {`true`, `false`},
		"healthcheck":       {`{"readinessProbe": {"httpGet": {}}}`, `{"livenessProbe": {"tcpSocket": {"port": 1}, "initialDelaySeconds": 0}}`, `null`},
		"min_ready_seconds": {`0`, `5`}, "drain_seconds": {`0`, `5`}, "strategy": {`"recreate"`, `"rolling"`}, "deploy_batches": {`2`}, "deploy_timeout": {`9`},
		"env_from": {`[{"secret": "vault"}]`, `null`}, "volumes": {`[{"path": "/a /", "empty_dir": true}]`}, "build_type": {`"buildpack"`},
	})
}

// anyVariables has names that share a key in the env Secret, and one that gives probes their port.
func anyVariables(t *rapid.T, more ...string) string {
	values := append([]string{`"hidden-x"`, `"hidden-y"`, `""`}, more...)
	return object(anyMembers(t, 4, map[string][]string{"A": values, "B_C": values, "b-c": values, "PORT": append([]string{`80`, `81`}, more...)}))
}

func anyRelease(t *rapid.T, versions []string) string {
	members, processes := anyFields(t), []string{}
	hasBase := len(versions) > 0 && rapid.Bool().Draw(t, "has a base")
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"web", "worker", "cron"}), 0, 3, rapid.ID).Draw(t, "types") {
		fields := anyFields(t)
		if hasBase && rapid.IntRange(0, 3).Draw(t, "removal") == 3 {
			fields = []string{`"remove": true`}
		}
		processes = append(processes, fmt.Sprintf("%q: %s", name, object(fields)))
	}
	if hasBase {
		members = append(members, fmt.Sprintf(`"base": %q`, rapid.SampledFrom(append([]string{spec.Current}, versions...)).Draw(t, "base")))
	}
	if !hasBase || rapid.Bool().Draw(t, "has an image") {
		members = append(members, `"image": `+rapid.SampledFrom([]string{`"shop:1"`, `"shop:2"`}).Draw(t, "image"))
	}
	members = append(members, anyMembers(t, 2, map[string][]string{"prune": {`true`}, "release_command": {`{"args": ["migrate"]}`, `null`}})...)
	return object(append(members, `"envs": `+anyVariables(t, `null`), `"processes": `+object(processes)))
}

// readBack returns a version's request as a caller would send it again: with the values for env_names.
func (w *world) readBack(version string, values map[string]string) spec.Release {
	body, envs := must(must(w.reader.History(w.t.Context(), "shop")).Entry(version)).ReadBack(), map[string]string{}
	for _, name := range body["env_names"].([]string) {
		envs[name] = values[name]
	}
	delete(body, "env_names")
	body["envs"] = envs
	return must(w.read(spec.Encode(body)))
}

// read lets a release do without PORT, as the API does if the config has it.
func (w *world) read(body []byte) (spec.Release, error) {
	r, err := spec.AllowAll.ReadRelease("shop", body)
	if err != nil && w.app().Config[spec.PortVariable] != "" {
		return spec.AllowAll.ReadReleaseLackingPort("shop", body)
	}
	return r, err
}

func TestAPlanIsTheDiffAfterItsReleaseWhichReadBackChangesNothing(t *testing.T) {
	var based, overridden, reconfigured int
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		for range 8 {
			var made spec.Release
			if rapid.IntRange(0, 3).Draw(t, "kind") == 3 {
				unset := rapid.SampledFrom([]string{"A", "PORT", "OTHER", "OTHER"}).Draw(t, "unset")
				change, err := spec.ReadConfigChange("shop", fmt.Appendf(nil, `{"set": %s, "unset": [%q]}`, anyVariables(t), unset))
				if err != nil {
					continue
				}
				d, err := w.app().ChangeConfig(t.Context(), change, noOtherVersions)
				if err != nil {
					wantFailure(t, err, judge.Rejected, "port")
					continue
				}
				if made = w.carryOut(d, spec.Release{}); made.Version == "" {
					continue
				}
				reconfigured++
			} else {
				r, err := w.read([]byte(anyRelease(t, w.app().History.Versions())))
				if err != nil {
					continue
				}
				plan := w.plan(r)
				if len(plan.Problems) > 0 {
					wantFailure(t, plan.Problems[0], judge.Rejected, "is not a valid release")
					continue
				}
				made = w.carryOut(must(w.draftOf(r)), r)
				wantEqual(t, plan.Diff, must(w.reader.Diff(t.Context(), "shop", "", plan.Version)))
				if strings.Contains(fmt.Sprint(plan.Lines(), string(spec.Encode(plan))), "hidden") {
					t.Fatalf("the plan holds a value: %s", spec.Encode(plan))
				}
				if r.Base != "" {
					based++
				}
			}

			own := maps.Clone(made.Envs)
			maps.Copy(own, made.Overridden)
			overridden += len(made.Overridden)
			for _, again := range []spec.Release{w.readBack(made.Version, own), request(`"base": "current"`)} {
				plan := w.plan(again)
				changes := func(p diff.Process) bool { return p.Action != diff.Keep && p.Action != diff.Leave }
				if len(plan.Problems) > 0 || plan.Variables.Any() || slices.ContainsFunc(plan.Processes, changes) || len(plan.Processes) < len(made.Processes) {
					t.Fatalf("%s%s has the plan %s", again.Sent, again.Changes, spec.Encode(plan))
				}
			}
		}
	})
	t.Logf("%d releases had a base, %d were changes of config, and %d variables were overridden", based, reconfigured, overridden)
	if !t.Failed() && min(based, overridden, reconfigured) == 0 {
		t.Error("one of those never came up")
	}
}

func TestAPlanShowsAChangeOfTheLiveCountUnlessAnAutoscalerHasThat(t *testing.T) {
	w := newWorld(t)
	scaled := w.release(`"image": "shop:1", "replicas": 2, "processes": {"web": {}}`).Processes[0]
	scaled.Replicas = new(int32(5))
	w.deploy(scaled)
	changes := func(members string) []spec.FieldChange { return w.plan(request(members)).Processes[0].Changes }
	wantEqual(t, nil, changes(`"base": "current"`))
	wantEqual(t, []spec.FieldChange{{Field: "replicas", From: []byte("5"), To: []byte("2")}}, changes(`"base": "current", "replicas": 2`))

	must(w.client.AutoscalingV2().HorizontalPodAutoscalers("shop").Create(t.Context(), &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       autoscalingv2.HorizontalPodAutoscalerSpec{ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "shop-web"}},
	}, metav1.CreateOptions{}))
	wantEqual(t, nil, changes(`"base": "current", "replicas": 2`))
}

func TestAPlanThatComesTooLateStillShowsItsChanges(t *testing.T) {
	w := newWorld(t)
	w.release(twoTypes)
	plan := w.plan(request(`"base": "current", "if_version": "v0", "envs": {"A": null}`))
	wantEqual(t, []any{"v2", []string{"A"}, 1}, []any{plan.Version, plan.Variables.Removed, len(plan.Problems)})
	wantFailure(t, plan.Problems[0], judge.ReleaseConflict, "v1 is current")
}

func TestATypeThatWasLeftBehindIsUpdatedEvenIfItsFieldsAreTheSame(t *testing.T) {
	w := newWorld(t)
	both := `"image": "shop:1", "processes": {"web": {}, "worker": {}}`
	w.release(both)
	w.release(`"image": "shop:1", "processes": {"web": {}}`)
	w.changeConfig(`"set": {"A": "hidden"}`)
	wantEqual(t, []string{"the plan from v3 to v4: update worker; keep web", `worker changes version from "v1" to "v4"`}, w.plan(request(both)).Lines())
}

func TestAPlanDuringAReleaseStartsFromTheOneBefore(t *testing.T) {
	w := newWorld(t)
	w.release(`"image": "shop:1", "processes": {"web": {}}`)
	for _, process := range request(`"version": "v2", "image": "shop:2", "processes": {"web": {}, "new": {}}`).Processes {
		w.deploy(process)
	}
	underWay := []*jobs.Record{{Kind: "release", Version: "v2", Status: jobs.Running}}
	plan := must(w.planner.Preview(t.Context(), request(`"base": "current"`), underWay))
	wantEqual(t, nil, plan.Problems)
	wantEqual(t, []string{"the plan from v1 to v3: keep web"}, plan.Lines())
}

func TestADiffInventsNoChangeOfAValueThatIsLost(t *testing.T) {
	w := newWorld(t)
	w.release(`"image": "shop:1", "envs": {"A": "hidden"}, "processes": {"web": {}}`)
	w.release(`"base": "current"`)
	wantEqual(t, nil, w.client.CoreV1().Secrets("shop").Delete(t.Context(), "shop-v1-env", metav1.DeleteOptions{}))
	if changes, err := w.reader.Diff(t.Context(), "shop", "", "v2"); !errors.Is(err, status.ErrValuesLost) {
		t.Errorf("got %v, %v", changes, err)
	}
}

func TestAConfigWhoseSecretWasDeletedComesBackFromTheNewestRelease(t *testing.T) {
	w := newWorld(t)
	w.release(`"image": "shop:1", "processes": {"web": {}}`)
	w.changeConfig(`"set": {"A": "hidden"}`)
	wantEqual(t, nil, w.client.CoreV1().Secrets("shop").Delete(t.Context(), "podsvc-config", metav1.DeleteOptions{}))
	wantEqual(t, diff.Variables{}, w.plan(request(`"image": "shop:2", "processes": {"web": {}}`)).Variables)
	w.changeConfig(`"set": {"B": "b"}`)
	wantEqual(t, map[string]string{"A": "hidden", "B": "b"}, w.app().Config)
}
