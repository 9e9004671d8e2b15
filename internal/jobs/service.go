package jobs

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/fair"
)

// Executor does the work of jobs.
type Executor interface {
	// Execute takes a job from wherever its record stands to its end. It calls
	// job.Decide, cleans up, and returns the closing line of the job's log.
	//
	// It may be cut off at any moment and called again, on another replica. When
	// ctx ends it must return at once, with no verdict. Any other error, or a
	// panic, fails the job as Internal.
	Execute(ctx context.Context, job *Job) (closing string, err error)
	// RightsToCancel returns what a caller must be allowed to do to cancel a job, or to supersede it.
	RightsToCancel(job *Record, caller string) []string
}

// Observer is told what the service does. Only the leader reports jobs.
type Observer interface {
	Leading(bool)
	Active(kind string, status Status, delta int)
	Finished(*Record)
	// Trimmed is told of each finished job whose output, log and evidence are dropped to free space.
	Trimmed()
	// RemovedEarly is told of each finished job that is removed before its TTL is over, for a limit.
	RemovedEarly(limit string)
	Unreadable(count int)
}

// Limits bound what the store holds. The namespaces share them as package fair describes.
type Limits struct {
	// TTL is how long a finished job is kept. It is also how long an idempotency
	// key is remembered, so keep it above the time for which clients retry.
	TTL time.Duration
	// Unfinished is the most jobs that may be queued or running. Each costs
	// memory on every replica; past it, submissions get ErrFull.
	Unfinished int
	// Finished is the most finished jobs kept. Past it, those with no idempotency
	// key go early; once jobs with a key fill it, submissions get ErrFull.
	Finished int
	// Bytes bounds records and output together, which protects etcd. Past it, finished jobs are
	// trimmed, and then those with no key go early; once the rest fills it, submissions get ErrFull.
	Bytes int64
}

// Config is what a Service is built from. Every field is required.
type Config struct {
	Store    Store
	Executor Executor
	Observer Observer
	Log      *zap.Logger
	Limits   Limits
}

// Service accepts and reads jobs on any replica, and runs them on the leader.
type Service struct {
	Config
	index *index
	// term is set while this replica leads.
	term atomic.Pointer[term]
	// leader is what the Lease last said of its holder. heardLeader is closed once that is set.
	leader      atomic.Pointer[LeaderNote]
	heardLeader chan struct{}
	// largeInputs bounds the bytes of the large inputs that executors have in hand.
	largeInputs *fair.Semaphore
	// states bounds the bytes that they have reserved for their checkpoints.
	states *fair.Semaphore
}

// NewService checks the config. The service works once Follow has synced.
func NewService(config Config) (*Service, error) {
	if limits := config.Limits; limits.TTL <= 0 || limits.Unfinished <= 0 || limits.Finished <= 0 || limits.Bytes <= 0 {
		return nil, errors.New("the job TTL and every job limit must be above zero")
	}
	s := &Service{Config: config, heardLeader: make(chan struct{}), largeInputs: fair.NewSemaphore(maxLargeInputBytes), states: fair.NewSemaphore(maxStateBytes)}
	s.index = newIndex(
		func(id string) {
			if t := s.term.Load(); t != nil {
				t.reconcile(id)
			}
		},
		func(record *Record, count int) {
			s.Observer.Unreadable(count)
			if record != nil {
				s.Log.Error("a job record cannot be read, and is left alone",
					zap.String("job_id", record.ID), zap.String("cause", record.Damage))
			}
		})
	return s, nil
}

// Follow keeps this replica's view of the store current until ctx ends.
func (s *Service) Follow(ctx context.Context) { s.Store.Follow(ctx, s.index) }

// Leading reports whether this replica runs the jobs.
func (s *Service) Leading() bool { return s.term.Load() != nil }

// Synced is closed once the view holds every record.
func (s *Service) Synced() <-chan struct{} { return s.index.synced }
