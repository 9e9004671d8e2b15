// Package jobs accepts, orders, runs and keeps asynchronous jobs. What a job
// does is up to an Executor; this package stores what that reports, and acts on none of it.
package jobs

import (
	"encoding/json"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
)

// Format is the record format that podsvc writes. It reads this one and all earlier ones. Raise it,
// at most once between two versions of podsvc, when a record, a request or a checkpoint gains or changes a field.
const Format = 3

// Status is where a job stands.
type Status string

// The statuses of a job. The last three are final.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Canceled  Status = "canceled"
)

// Finished reports whether the status is final.
func (s Status) Finished() bool { return s == Succeeded || s == Failed || s == Canceled }

const (
	// StageQueued is every job's first stage.
	StageQueued = "queued"
	// StageApplying is the stage in which a job gets going. The executor names the later ones.
	StageApplying = "applying"
	// ReasonInternal is the reason of a job that ended on a fault of podsvc's own.
	ReasonInternal = "Internal"
	// ReasonInterrupted is the reason of a job whose record has come back from a backup.
	ReasonInterrupted = "Interrupted"
)

// Record is all that is known of a job. Its JSON is the stored form; see Format.
// A Record that this package hands out is shared, and must not be changed.
type Record struct {
	ID        string `json:"id"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Target    string `json:"target,omitempty"`
	Version   string `json:"version,omitempty"`
	Image     string `json:"image,omitempty"`
	// Command and Replicas are what the job was asked for. They are kept for people to read, and Command may be cut.
	Command  []string `json:"command,omitempty"`
	Replicas *int32   `json:"replicas,omitempty"`
	// Meta holds the caller's own notes.
	Meta map[string]string `json:"meta,omitempty"`

	Status     Status    `json:"status"`
	StageSince time.Time `json:"stage_since,omitzero"`
	CreatedBy  string    `json:"created_by,omitempty"`
	CreatedAt  time.Time `json:"created_at"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	Work
	// Steps are the parts of a job that has any, in order.
	Steps []Step `json:"steps,omitempty"`
	// Warnings are what the caller should know, even if the job has succeeded.
	Warnings []judge.Warning `json:"warnings,omitempty"`
	// Timings holds the seconds spent in each stage that the job has left.
	Timings map[string]float64 `json:"timings,omitempty"`
	Log     []Line             `json:"log,omitempty"`

	// StateNamespace is where the job was accepted, and AcceptedAt is when, by the API server's clock.
	// The store sets both, and tells a restored copy by them.
	StateNamespace string    `json:"state_namespace,omitempty"`
	AcceptedAt     time.Time `json:"accepted_at,omitzero"`

	// Order is the store's revision at which the record was created. Jobs take
	// turns by it, so no replica's clock matters.
	Order     uint64 `json:"order,omitempty"`
	Lock      *Lock  `json:"lock,omitempty"`
	Supersede bool   `json:"supersede,omitempty"`
	// Rights names what a caller must be allowed to do to start or cancel the job.
	Rights []string `json:"rights,omitempty"`
	// CallerRights are further rights that the caller was found to have. A superseding job cancels only those
	// ahead that its caller could have canceled itself, and one whose work is not known beforehand goes by them too.
	CallerRights []string `json:"caller_rights,omitempty"`
	// Fingerprint identifies the request of a job with an idempotency key.
	Fingerprint string `json:"fingerprint,omitempty"`
	// InReserve means that the job was accepted though the store was full; see Submission.Urgent.
	InReserve bool `json:"in_spare_room,omitempty"`
	// CancelRequest and Order are all that a replica other than the leader writes.
	CancelRequest
	// WriteID is new with each of the runner's writes. It tells the runner's own
	// write, whose answer was lost, from another leader's.
	WriteID string `json:"write_id,omitempty"`

	// Input is the executor's request. It may hold secrets, and is dropped when the job finishes.
	Input json.RawMessage `json:"input,omitempty"`
	// OutputNote is about the job's own output. Each step has another.
	OutputNote
	// Trimmed is set once a finished job's outputs, log and evidence have been dropped to save space.
	Trimmed *Trimmed `json:"trimmed,omitempty"`

	// The store sets these: its own id and version of the record, and the
	// record's encoded length.
	UID      string `json:"-"`
	Revision uint64 `json:"-"`
	Size     int    `json:"-"`
	// InputSize is set, in place of Input, if the store has left a large input out to
	// save memory. Store.Input reads it, and Store.Update keeps it.
	InputSize int `json:"-"`
	// Restored says what shows that the record has come back from a backup, or is empty if nothing does.
	Restored string `json:"-"`
	// Damage says why a stored record cannot be read. Beside it are only the store's own fields
	// and, if the store knows them, those that keep its place: Namespace, Status and Lock.
	Damage string `json:"-"`

	// isSummary marks a copy made by Summary, which lacks the log and the evidence.
	isSummary bool
	// leftOutBytes is about what the parts that a summary lacks take in the store.
	leftOutBytes int
}

// Summary returns a finished record without its log and evidence, and any
// other record as it is.
func (r *Record) Summary() *Record {
	if !r.Status.Finished() || r.isSummary {
		return r
	}
	summary := r.withoutDetails()
	summary.isSummary, summary.leftOutBytes = true, r.detailBytes()
	return summary
}

// withoutDetails returns a copy without the large parts: the log, input, state and evidence.
func (r *Record) withoutDetails() *Record {
	bare := *r
	bare.Log, bare.Input, bare.State = nil, nil, nil
	if !r.Status.Finished() {
		bare.Steps = nil
		for _, step := range r.Steps {
			bare.Steps = append(bare.Steps, step.withoutDetails())
		}
	}
	if r.Error != nil {
		failure := *r.Error
		failure.Events, failure.LogTail = nil, ""
		bare.Error = &failure
	}
	return &bare
}

// runnable reports whether the job is unfinished and its record can be read.
func (r *Record) runnable() bool { return r.Damage == "" && !r.Status.Finished() }

// hasKey reports whether the job was started with an idempotency key.
func (r *Record) hasKey() bool { return r.Fingerprint != "" }

// bytes is what the job takes up in the store.
func (r *Record) bytes() int64 {
	size := int64(r.Size)
	for _, stored := range r.storedOutputs() {
		size += int64(stored.Stored)
	}
	return size
}

// CancelRequest says who has asked for a job to stop. The zero value stands for no one.
type CancelRequest struct {
	// CanceledBy names the caller who canceled the job, or who started the one that superseded it.
	CanceledBy string `json:"canceled_by,omitempty"`
	// SupersededBy is the id of that later job.
	SupersededBy string `json:"superseded_by,omitempty"`
	// OnlySuperseded means that a job with steps may finish one which must not be cut off. A caller's cancel takes that back.
	OnlySuperseded bool `json:"only_superseded,omitempty"`
}

// asker names the caller or the later job, for the job's log.
func (c CancelRequest) asker() string {
	if c.SupersededBy != "" {
		return "job " + c.SupersededBy + ", which supersedes it"
	}
	return c.CanceledBy
}

// Lock makes jobs of one namespace run one at a time. Two locks conflict if they
// have the same Name, or if either has no Name.
type Lock struct {
	Name string `json:"name,omitempty"`
}
