package release

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/test/stored"
)

func TestEveryStoredReleaseHasTodaysStepsAndKeepsAllOfTheirStates(t *testing.T) {
	var states int
	for file, record := range stored.Unfinished(t, "format2", "format3") {
		if record.Kind != Kind && record.Kind != RollbackKind && record.Kind != ConfigKind {
			continue
		}
		r := &Release{}
		survives := func(name string, data json.RawMessage, state any) {
			if len(data) == 0 {
				return
			}
			states++
			var before, after any
			for _, err := range []error{json.Unmarshal(data, state), json.Unmarshal(data, &before), json.Unmarshal(spec.Encode(state), &after)} {
				if err != nil {
					t.Fatalf("the state of %s in %s: %v", name, file, err)
				}
			}
			if diff := cmp.Diff(before, after); diff != "" {
				t.Errorf("the state of %s in %s, -stored +written back:\n%s", name, file, diff)
			}
		}
		survives("the job", record.State, &r.state)

		phases := []phase{chooseRelease(r, spec.Rollback{})}
		if record.Kind != RollbackKind {
			var request spec.Release
			if err := json.Unmarshal(record.Input, &request); err != nil {
				t.Fatalf("the request of %s: %v", file, err)
			}
			if r.request = r.state.Release(request); len(r.request.Processes) > 0 {
				phases = append(phases, releaseSteps(r)...)
			}
		} else if r.state.Chosen != nil {
			r.request = *r.state.Chosen
			phases = append(phases, rollbackSteps(r)...)
		}
		if !slices.EqualFunc(shownSteps(phases), record.Steps, func(a, b jobs.Step) bool { return a.Name == b.Name }) {
			t.Fatalf("%s has the steps %+v, and would get %+v", file, record.Steps, shownSteps(phases))
		}
		for _, s := range stepsOf(phases) {
			if s.name != "" {
				survives(s.name, record.Step(s.name).State, s.state)
			}
		}
	}
	if states == 0 {
		t.Fatal("no fixture has a state")
	}
}

func TestTheKindsOfStep(t *testing.T) {
	if got, want := StepKinds(), []string{"check", "release_command", "canary", "verify_command", "rollout", "watch", "schedules"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
