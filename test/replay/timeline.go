// Package replay records what a real cluster did during a job, and plays it back
// to the scheduler on the fake clock of testing/synctest.
//
// Nothing here imitates a controller or a kubelet. A replay can only repeat the
// recorded changes, so it stops at a write that the recording does not have.
package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"time"
)

// Timeline is one recording. In its file, the first line is the header and each further line a step.
type Timeline struct {
	// Source names the versions that were recorded.
	Source    string    `json:"source"`
	Namespace string    `json:"namespace"`
	Start     time.Time `json:"start"`
	// Want holds the right Outcome of each job. The scenario states it; it is never computed.
	Want []string `json:"want,omitempty"`
	// NeedsEvents means that only an event tells this failure from a success.
	NeedsEvents bool `json:"needs_events,omitempty"`
	// Marks holds the moments that the scenario has named, as a Step's At.
	Marks map[string]int64 `json:"marks,omitempty"`
	// LogTails holds the last lines that each container printed, by "pod/container".
	LogTails map[string]string `json:"log_tails,omitempty"`

	Steps []Step `json:"-"`
}

// Step is one thing that happened. It has one of the fields after At, except that
// a Write comes together with the Change that it made.
type Step struct {
	// At is the milliseconds since Start. The objects that were there before have 0.
	At     int64   `json:"at"`
	Write  *Write  `json:"write,omitempty"`
	Change *Change `json:"change,omitempty"`
	// Submit starts a job, and Cancel cancels the first one.
	Submit *Request `json:"submit,omitempty"`
	Cancel bool     `json:"cancel,omitempty"`
	// Outage cuts podsvc off from the API server (true), or ends that (false).
	Outage *bool    `json:"outage,omitempty"`
	Output *LogLine `json:"output,omitempty"`
}

// Change is a new version of an object, or its removal.
type Change struct {
	Resource string `json:"resource"`
	Name     string `json:"name"`
	Deleted  bool   `json:"deleted,omitempty"`
	// Patch is a JSON merge patch from the object's last version, which keeps the files small.
	Patch json.RawMessage `json:"patch"`

	object *object
}

// Write is a call by which podsvc changes an object.
type Write struct {
	Method   string `json:"method"`
	Resource string `json:"resource"`
	Name     string `json:"name"`
	DryRun   bool   `json:"dry_run,omitempty"`
	// Sent is the request's body, without the fields that Kubernetes fills in.
	Sent json.RawMessage `json:"sent"`
	// Refused is the HTTP status of a refusal. Answer is kept for a refusal and for a dry run.
	Refused int             `json:"refused,omitempty"`
	Answer  json.RawMessage `json:"answer,omitempty"`
}

// LogLine is a line of a run's output as the kubelet sends it, behind its timestamp.
type LogLine struct {
	Pod  string `json:"pod"`
	Line string `json:"line"`
}

// Load reads a timeline's file.
func Load(path string) (*Timeline, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var timeline Timeline
	decoder := json.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&timeline); err != nil {
		return nil, fmt.Errorf("the header of %s: %w", path, err)
	}
	last := versions{}
	for decoder.More() {
		var step Step
		if err = decoder.Decode(&step); err == nil && step.Change != nil {
			err = last.expand(step.Change)
		}
		if err != nil {
			return nil, fmt.Errorf("step %d of %s: %w", len(timeline.Steps)+1, path, err)
		}
		timeline.Steps = append(timeline.Steps, step)
	}
	return &timeline, nil
}

// Encode returns the text of a timeline's file.
func (t *Timeline) Encode() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	if err := encoder.Encode(t); err != nil {
		return nil, err
	}
	last := versions{}
	for _, step := range t.Steps {
		if step.Change != nil {
			if err := last.shrink(step.Change); err != nil {
				return nil, err
			}
		}
		if err := encoder.Encode(step); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}
