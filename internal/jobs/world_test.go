package jobs

import (
	"context"
	"errors"
	"flag"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, so -rapid.seed there still wins.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

// world is some replicas on one store, inside a synctest bubble.
type world struct {
	*testing.T
	*memory
	// limits is for the replicas that join from now on.
	limits Limits
	// putBack holds the ids of the records that the test has replaced with an earlier version.
	putBack map[string]bool
}

// inWorld runs a test, and then checks what no test may break.
func inWorld(t *testing.T, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t, newMemory(), Limits{TTL: 24 * time.Hour, Unfinished: 1000, Finished: 1000, Bytes: 1 << 30}, map[string]bool{}}
		t.Cleanup(w.checkHistory)
		test(w)
	})
}

// checkHistory holds each stored version against the one before it.
func (w *world) checkHistory() {
	last := map[string]*Record{}
	for _, each := range w.history {
		next, before := each.decode(), last[each.uid]
		if each.dropped || next.Damage != "" {
			continue
		}
		last[each.uid] = next
		for i, line := range next.Log {
			if line.Seq != i+1 {
				w.Errorf("line %d of job %s has number %d", i+1, next.ID, line.Seq)
			}
		}
		if next.Status.Finished() && (next.Input != nil || next.State != nil) {
			w.Errorf("finished job %s keeps its input or state", next.ID)
		}
		switch {
		case before == nil, w.putBack[next.ID]:
		case before.Status.Finished() && string(encoded(next)) == string(encoded(before.trimmed())):
		case before.Status.Finished():
			w.Errorf("job %s was written after it had finished", next.ID)
		case len(next.Log) < len(before.Log) || !slices.Equal(next.Log[:len(before.Log)], before.Log):
			w.Errorf("the log of job %s changed from %v to %v", next.ID, before.Log, next.Log)
		case before.CanceledBy != "" && next.CanceledBy != before.CanceledBy && (!before.OnlySuperseded || next.CanceledBy == ""):
			w.Errorf("job %s lost its cancel flag", next.ID)
		}
	}
}

// pass lets the bubble's clock run, and everything settle.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) wantStatus(status Status, ids ...string) {
	w.Helper()
	synctest.Wait()
	for _, id := range ids {
		if record := w.read(id); record == nil || record.Status != status {
			w.Fatalf("the stored record is %+v, want one that is %s", record, status)
		}
	}
}

func (w *world) wantError(err, want error) {
	w.Helper()
	if !errors.Is(err, want) {
		w.Fatalf("got error %v, want %v", err, want)
	}
}

// replica is a Service with a scripted executor and an observer that counts.
type replica struct {
	*Service
	w     *world
	store *memStore
	logs  *observer.ObservedLogs
	// script is what the executor does; set it before lead.
	script func(context.Context, *Job) (string, error)
	// resign ends the term, and waits for the jobs to stop.
	resign func()

	mu        sync.Mutex
	executing map[string]execution
	sightings
}

// sightings is what a replica's executor and observer have been told.
type sightings struct {
	started               []string
	leading               bool
	active                map[Status]int
	counted, removedEarly []string
	unreadable, trimmed   int
}

type execution struct {
	*Job
	succeed chan struct{}
}

func (w *world) follower() *replica {
	r := w.newcomer()
	r.HearLeader(nil)
	return r
}

// newcomer returns a replica that has yet to read the Lease.
func (w *world) newcomer() *replica {
	core, logs := observer.New(zap.InfoLevel)
	r := &replica{
		w: w, store: newMemStore(w.memory), logs: logs,
		executing: map[string]execution{}, sightings: sightings{active: map[Status]int{}},
	}
	r.script = r.waitForTest
	var err error
	r.Service, err = NewService(Config{Store: r.store, Executor: r, Observer: r, Log: zap.New(core), Limits: w.limits})
	w.wantError(err, nil)
	w.background(r.Follow)
	<-r.Synced()
	return r
}

func (w *world) leader() *replica { return w.follower().lead() }

// leaderWith returns a leader whose executor runs script.
func (w *world) leaderWith(script func(context.Context, *Job) (string, error)) *replica {
	r := w.follower()
	r.script = script
	return r.lead()
}

func (w *world) background(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	var done sync.WaitGroup
	done.Go(func() { run(ctx) })
	stop = func() { cancel(); done.Wait() }
	w.Cleanup(stop)
	return stop
}

func (r *replica) lead() *replica {
	r.resign = r.w.background(r.Lead)
	synctest.Wait()
	return r
}

func (r *replica) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *replica) seen() (seen sightings) {
	synctest.Wait()
	r.locked(func() {
		seen = r.sightings
		seen.active = maps.Clone(r.active)
	})
	return seen
}

func (r *replica) Leading(is bool) { r.locked(func() { r.leading = is }) }
func (r *replica) Active(_ string, status Status, delta int) {
	r.locked(func() { r.active[status] += delta })
}
func (r *replica) Finished(record *Record) {
	r.locked(func() { r.counted = append(r.counted, record.ID) })
}
func (r *replica) RemovedEarly(limit string) {
	r.locked(func() { r.removedEarly = append(r.removedEarly, limit) })
}
func (r *replica) Trimmed()             { r.locked(func() { r.trimmed++ }) }
func (r *replica) Unreadable(count int) { r.locked(func() { r.unreadable = count }) }

// RightsToCancel asks one more right of anyone but a job's own caller, if the job is a "run".
func (r *replica) RightsToCancel(job *Record, caller string) []string {
	if slices.Contains(job.Rights, "run") && job.CreatedBy != caller {
		return append(slices.Clip(job.Rights), "remove")
	}
	return job.Rights
}

func (r *replica) Execute(ctx context.Context, job *Job) (string, error) {
	id := job.Record().ID
	r.locked(func() {
		r.started = append(r.started, id)
		r.executing[id] = execution{job, make(chan struct{})}
	})
	defer r.locked(func() { delete(r.executing, id) })
	return r.script(ctx, job)
}

// waitForTest is the default script. It ends the job on succeed, or on a cancel.
func (r *replica) waitForTest(ctx context.Context, job *Job) (string, error) {
	var own execution
	r.locked(func() { own = r.executing[job.Record().ID] })
	job.Logf(Info, "waiting")
	select {
	case <-own.succeed:
		job.Decide(Succeeded, nil)
	case <-job.Canceled().Done():
		job.Decide(Canceled, nil)
	case <-ctx.Done():
		return "", ctx.Err()
	}
	return "done", nil
}

func succeedAtOnce(_ context.Context, job *Job) (string, error) {
	job.Decide(Succeeded, nil)
	return "done", nil
}

// job returns the handle of a job that is being executed.
func (r *replica) job(id string) (e execution) {
	r.w.Helper()
	synctest.Wait()
	r.locked(func() { e = r.executing[id] })
	if e.Job == nil {
		r.w.Fatalf("job %s is not being executed", id)
	}
	return e
}

func (r *replica) succeed(id string) {
	r.w.Helper()
	close(r.job(id).succeed)
	synctest.Wait()
}

func (r *replica) wantExecuting(ids ...string) {
	r.w.Helper()
	synctest.Wait()
	var got []string
	r.locked(func() { got = slices.Sorted(maps.Keys(r.executing)) })
	if !slices.Equal(got, slices.Sorted(slices.Values(ids))) {
		r.w.Fatalf("executing %v, want %v", got, ids)
	}
}

// wantStarted checks every call of the executor so far, in order.
func (r *replica) wantStarted(ids ...string) {
	r.w.Helper()
	if got := r.seen().started; !slices.Equal(got, ids) {
		r.w.Fatalf("started %v, want %v", got, ids)
	}
}

// free is a submission that never queues.
func free() Submission {
	return Submission{Kind: "run", Namespace: "shop", CreatedBy: "ann", Input: []byte(`{"secret":"hunter2"}`)}
}

// locking is a submission that takes its turn on a type or, given "", on all.
func locking(name string) Submission {
	s := free()
	s.Kind, s.Target, s.Lock = "deploy", name, &Lock{Name: name}
	return s
}

func keyed(key string) Submission {
	s := free()
	s.IdempotencyKey = key
	return s
}

func (r *replica) submit(s Submission) string {
	r.w.Helper()
	record, _, err := r.Submit(r.w.Context(), s)
	r.w.wantError(err, nil)
	synctest.Wait()
	return record.ID
}

func (r *replica) get(id string) *Record {
	r.w.Helper()
	synctest.Wait()
	record, err := r.Get(r.w.Context(), id)
	r.w.wantError(err, nil)
	return record
}

func (r *replica) cancel(id string) *Record {
	r.w.Helper()
	record, err := r.Cancel(r.w.Context(), id, "bob")
	r.w.wantError(err, nil)
	synctest.Wait()
	return record
}

func messages(record *Record) []string {
	var texts []string
	for _, line := range record.Log {
		texts = append(texts, line.Message)
	}
	return texts
}
