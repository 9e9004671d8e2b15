package release

import (
	"encoding/json"
	"maps"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/scheduler/deploy"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// rolloutState is the state of a deploy, but leaves the large fields of the Deployment that it replaces
// to the release's own state. Process types mostly share those, and a record cannot hold a copy for each.
type rolloutState struct {
	deploy.State
	release *Release
}

// MarshalJSON first gives the release's state the fields that this one refers to.
func (s *rolloutState) MarshalJSON() ([]byte, error) {
	if s.Previous == nil {
		return spec.Encode(s.State), nil
	}
	stored, large := s.State, workload.SharedFields{}
	stored.Previous = large.Take(*s.Previous)

	r := s.release
	r.sharing.Lock()
	defer r.sharing.Unlock()
	maps.Copy(large, r.state.Shared)
	if len(large) > len(r.state.Shared) {
		r.state.Shared = large
		r.task.SaveSoon()
	}
	return spec.Encode(stored), nil
}

// UnmarshalJSON needs the release's state to be loaded.
func (s *rolloutState) UnmarshalJSON(stored []byte) error {
	if err := json.Unmarshal(stored, &s.State); err != nil || s.Previous == nil {
		return err
	}
	return s.release.state.Shared.PutBack(s.Previous)
}
