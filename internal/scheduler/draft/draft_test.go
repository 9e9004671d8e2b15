package draft_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
)

const twoTypes = `"image": "shop:1", "envs": {"A": "hidden-own", "B": "hidden-own"}, "deploy_timeout": 9,
	"release_command": {"args": ["migrate"]}, "verify_command": {"args": ["check"]}, "processes": {"web": {}, "worker": {}}`

func second[T any](_ T, err error) error { return err }

func hotfix(version string) spec.Workload {
	return must(spec.AllowAll.ReadDeploy("shop", fmt.Appendf(nil, `{"image": "shop:fix", "version": %q, "app_type": "web"}`, version)))
}

func TestAnAutomaticVersionIsAboveEveryNumberedOneThatTheAppHasHad(t *testing.T) {
	w := newWorld(t)
	next := func(ofJobs ...string) string {
		return must(w.app().Release(t.Context(), request(twoTypes), func() []string { return ofJobs })).Version
	}
	wantEqual(t, "v1", next("", "9", "v9.1", "v9-rc", "v"+strings.Repeat("9", 62)))
	wantEqual(t, "v100000000000000000000", next("v99999999999999999999"))
	w.release(`"version": "v009", ` + twoTypes)
	w.release(`"version": "v2", ` + twoTypes)
	wantEqual(t, "v10", next())
	must(w.writer().UpdateHistory(t.Context(), func(h *history.History) { h.Remember("v11") }))
	wantEqual(t, "v12", next())
	must(w.writer().UpdateHistory(t.Context(), func(h *history.History) { h.Failed = "v13" }))
	wantEqual(t, "v14", next())
	w.deploy(hotfix("v15"))
	wantEqual(t, "v16", next())
}

func TestABaseIsItsOwnEnvsWithTodaysConfig(t *testing.T) {
	w := newWorld(t)
	w.changeConfig(`"set": {"A": "hidden-old", "GONE": "hidden-old"}`)
	w.release(twoTypes)
	w.changeConfig(`"set": {"B": "hidden-new"}, "unset": ["A", "GONE"]`)
	wantEqual(t, map[string]string{"B": "hidden-new"}, w.release(`"base": "current"`).Envs)
	r := w.release(`"base": "v1"`)
	wantEqual(t, map[string]string{"A": "hidden-own", "B": "hidden-new"}, r.Envs)
	wantEqual(t, judge.DefaultWaitLimits(), r.Options().WaitLimits)
}

func TestAChangeOfConfigKeepsTheReleaseCommandForLaterAndDoesNotRunIt(t *testing.T) {
	w := newWorld(t)
	w.release(twoTypes)
	r := w.changeConfig(`"set": {"A": "hidden-set"}`)
	wantEqual(t, []any{"v2", true, []string{"check"}, int32(9)}, []any{r.Version, r.Command == nil, r.Verify.Args, r.Options().WaitLimits.Timeout})
	wantEqual(t, []string{"migrate"}, w.release(`"base": "current"`).Command.Args)
	wantEqual(t, []judge.Warning{{Reason: judge.NotFound, Message: "there is no variable C to unset"}}, must(w.draftOfChange(`"unset": ["A", "B", "C"]`)).Warnings)
}

func TestOnlyAnImageThatHasNotChangedIsTheBuildThatRan(t *testing.T) {
	w, ran := newWorld(t), build.Build{Digest: "sha256:" + strings.Repeat("a", 64), Pullable: true}
	w.release(twoTypes)
	must(w.writer().UpdateHistory(t.Context(), func(h *history.History) {
		h.Entries[0].Ran = map[string]history.Ran{"web": {Image: "shop:1", Build: ran}, "worker": {Image: "shop:1", Build: ran}}
	}))
	builds := func(members string) map[string]build.Build { return must(w.draftOf(request(members))).Builds }
	wantEqual(t, nil, builds(twoTypes))
	wantEqual(t, nil, builds(`"base": "current", "image": "shop:2"`))
	wantEqual(t, map[string]build.Build{"worker": ran, "cron": ran, "release": ran, "verify": ran},
		builds(`"base": "current", "processes": {"web": {"image": "shop:2"}, "cron": {}}`))
}

func TestGoingOnFromTheCurrentReleaseUndoesNothingThatCameSince(t *testing.T) {
	w := newWorld(t)
	wantFailure(t, second(w.draftOf(request(`"base": "current"`))), judge.NotFound, "no release")
	w.release(twoTypes)
	wantFailure(t, second(w.draftOf(request(`"base": "v7"`))), judge.NotFound, "it has v1")

	w.terminate("worker")
	for members, want := range map[string][]string{
		`"base": "current"`: {"web"}, `"base": "current", "processes": {"worker": null}`: {"web", "worker"}, `"base": "v1"`: {"web", "worker"},
	} {
		wantEqual(t, want, must(w.draftOf(request(members))).Chosen.Types())
	}
	wantEqual(t, []string{"web"}, must(w.draftOfChange(`"unset": ["A"]`)).Chosen.Types())

	w.deploy(hotfix("fix"))
	wantFailure(t, second(w.draftOf(request(`"base": "current"`))), judge.ReleaseConflict, "web runs fix")
	wantFailure(t, second(w.draftOfChange(`"unset": ["A"]`)), judge.ReleaseConflict, "web runs fix")

	w.terminate("web")
	wantEqual(t, "", must(w.draftOfChange(`"unset": ["A"]`)).Version)
}

func TestIfVersionNamesWhatServes(t *testing.T) {
	w := newWorld(t)
	wantFailure(t, w.app().RequireVersion("v1"), judge.ReleaseConflict, "no process type")
	w.deploy(hotfix("v0"))
	wantEqual(t, nil, w.app().RequireVersion("v0"))
	w.release(twoTypes)
	wantEqual(t, nil, w.app().RequireVersion("v1"))
	wantFailure(t, w.app().RequireVersion("v0"), judge.ReleaseConflict, "v1 is current")
	w.deploy(hotfix("fix"))
	wantFailure(t, w.app().RequireVersion("v1"), judge.ReleaseConflict, "web runs fix, worker runs v1")
}

func TestAVersionCannotBeSentAgainWithAnotherConfig(t *testing.T) {
	for _, change := range []string{`"set": {"A": "hidden-new"}`, `"set": {"B": "hidden-own"}`, `"unset": ["A"]`} {
		w := newWorld(t)
		w.changeConfig(`"set": {"A": "hidden-old"}`)
		w.release(twoTypes)
		again := request(`"version": "v1", ` + twoTypes)
		wantEqual(t, nil, w.plan(again).Problems)
		w.changeConfig(change)
		problem := w.plan(again).Problems[0]
		wantFailure(t, problem, judge.ReleaseConflict, "another config")
		wantEqual(t, true, strings.Contains(problem.Hint, `{"base": "v1"}`))
	}
}

func TestAConfigMayShrinkButNotGrowPastItsLimit(t *testing.T) {
	w, half := newWorld(t), strings.Repeat("x", config.MaxBytes/2-len("A")-2)
	w.changeConfig(`"set": {"A": "` + half + `", "B": "` + half + `", "C": "xxx"}`)
	wantFailure(t, second(w.draftOfChange(`"set": {"D": ""}`)), judge.Rejected, "256 KiB")
	w.editSecret(config.SecretName, func(data map[string][]byte) {
		data["variables"] = spec.Encode(config.Values{"A": half, "B": half, "C": half, "D": ""})
	})
	wantEqual(t, true, must(w.draftOfChange(`"unset": ["D"]`)).Config.Writes())
}

func TestAConfigThatCannotBeReadIsNeitherUsedNorOverwritten(t *testing.T) {
	w := newWorld(t)
	w.changeConfig(`"set": {"A": "hidden-old"}`)
	w.release(twoTypes)
	d := must(w.draftOfChange(`"set": {"A": "hidden-new"}`))
	w.editSecret(config.SecretName, func(data map[string][]byte) { data["format"] = []byte("2") })
	w.client.ClearActions()
	for _, err := range []error{
		second(w.draftOf(request(twoTypes))), second(w.draftOfChange(`"unset": ["A"]`)), w.writer().WriteConfig(t.Context(), d.Config), w.writer().UndoConfig(t.Context(), d.Config),
	} {
		wantFailure(t, err, judge.ConfigUnreadable, "newer format")
	}
	app := w.app()
	change, values, err := app.GoBack(t.Context(), app.History.Entries[0])
	wantEqual(t, []any{false, "hidden-old", nil}, []any{change.Writes(), values["A"], err})
	for _, action := range w.client.Actions() {
		wantEqual(t, true, action.GetVerb() == "get" || action.GetVerb() == "list")
	}
}

func TestAJobUndoesOnlyItsOwnChangeOfConfig(t *testing.T) {
	w := newWorld(t)
	other := w.source.Cluster.Writer("shop", "other", quietJob{}).App(w.source.Limits)
	for _, before := range []config.Values{nil, {"A": "hidden-new"}} {
		change := must(w.draftOfChange(`"set": {"B": "hidden-new"}`)).Config
		wantEqual(t, nil, w.writer().WriteConfig(t.Context(), change))
		wantEqual(t, nil, other.UndoConfig(t.Context(), change))
		wantEqual(t, change.Values, w.app().Config)
		for range 2 {
			wantEqual(t, nil, w.writer().UndoConfig(t.Context(), change))
			wantEqual(t, []any{before, before == nil}, []any{w.app().Config, w.app().Config == nil})
		}
		w.changeConfig(`"set": {"A": "hidden-new"}`)
	}
}

func TestAValueThatIsLostStopsOnlyWhatNeedsIt(t *testing.T) {
	w := newWorld(t)
	w.changeConfig(`"set": {"A": "hidden-set"}`)
	w.release(twoTypes)
	goBack := func() error {
		app := w.app()
		_, _, err := app.GoBack(t.Context(), app.History.Entries[0])
		return err
	}
	w.editSecret("shop-v1-env", func(data map[string][]byte) { delete(data, "0-overridden") })
	wantFailure(t, second(w.draftOf(request(`"base": "v1"`))), judge.ConfigMissing, "lacks A")
	wantEqual(t, nil, goBack())
	w.editSecret("shop-v1-env", func(data map[string][]byte) { clear(data) })
	wantFailure(t, goBack(), judge.ConfigMissing, "is gone")
	wantEqual(t, nil, w.plan(request(twoTypes)).Problems)
}

func TestARollbackTakesTheConfigBackUnlessItsTargetHadNone(t *testing.T) {
	w := newWorld(t)
	w.release(twoTypes)
	w.changeConfig(`"set": {"A": "hidden-old"}`)
	w.changeConfig(`"unset": ["A"]`)
	w.changeConfig(`"set": {"A": "hidden-new", "C": "hidden-new"}`)
	app := w.app()
	for version, want := range map[string]config.Values{"v1": app.Config, "v2": {"A": "hidden-old"}, "v3": {}} {
		change, _, err := app.GoBack(t.Context(), app.History.Find(version))
		wantEqual(t, []any{want, nil}, []any{change.Apply(app.Config), err})
	}
}
