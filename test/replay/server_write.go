package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// answerLead is by how much a write's answer comes before its change on the watch, so that the two do not race.
const answerLead = time.Microsecond

// writeState matches podsvc's writes with the recorded ones. What the cluster did
// after a write is played only once podsvc has made that write again.
type writeState struct {
	// next is the index of the step that is played next.
	next int
	// waiting holds the writes that have come ahead of their step.
	waiting []*waitingWrite
	// refusals holds the recorded refusals that are in force: each lasts until the same write succeeds.
	refusals []*Write
	// diverge ends the replay, at a write that the recording does not have.
	diverge context.CancelCauseFunc
}

type waitingWrite struct {
	*Write
	landed bool
	// result is the object as the write left it.
	result *object
}

func (s *server) write(c call) (*http.Response, error) {
	write, err := c.write()
	if err != nil {
		return nil, err
	}
	own := &waitingWrite{Write: write}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls, s.writes.waiting = append(s.calls, write.String()), append(s.writes.waiting, own)
	defer func() {
		s.writes.waiting = slices.DeleteFunc(s.writes.waiting, func(other *waitingWrite) bool { return other == own })
	}()
	s.changed.fire()

	for !own.landed {
		if at := slices.IndexFunc(s.writes.refusals, write.sameAs); at >= 0 {
			return answer(s.writes.refusals[at].Refused, s.writes.refusals[at].Answer)
		}
		recorded := findWrite(s.timeline.Steps[s.writes.next:], write)
		if recorded == nil || write.DryRun || s.isExtraWakeUp(write) || s.isDoneAlready(write) {
			return s.writeWithoutStep(write)
		}
		if err := s.awaitChange(c.Context()); err != nil {
			return nil, err
		}
	}
	return succeed(write, own.result)
}

// isExtraWakeUp reports whether a write only wakes a ReplicaSet, as a resumed job may, and the recording has another write first.
func (s *server) isExtraWakeUp(write *Write) bool {
	steps := s.timeline.Steps[s.writes.next:]
	next := slices.IndexFunc(steps, func(step Step) bool { return step.Write != nil && step.Change != nil })
	wakesUp := write.Resource == "deployments" && bytes.Contains(write.Sent, []byte(`{"metadata":{"annotations":{},`)) && decode(write.Sent)["spec"] == nil
	return wakesUp && next >= 0 && decode(steps[next].Write.Sent)["spec"] != nil
}

// isDoneAlready reports whether a write repeats a creation or a deletion that still holds. The recording may have the same one again later.
func (s *server) isDoneAlready(write *Write) bool {
	isThere := s.objects[write.key()] != nil
	holds := write.Method == http.MethodPost && isThere || write.Method == http.MethodDelete && !isThere
	return holds && findWrite(s.timeline.Steps[:s.writes.next], write) != nil
}

func findWrite(steps []Step, write *Write) *Write {
	for _, step := range steps {
		if step.Write != nil && step.Write.sameAs(write) {
			return step.Write
		}
	}
	return nil
}

// writeWithoutStep answers a write that changes nothing, as a job makes when it is resumed.
func (s *server) writeWithoutStep(write *Write) (*http.Response, error) {
	earlier, present := findWrite(s.timeline.Steps, write), s.objects[write.key()]
	resource := schema.GroupResource{Resource: write.Resource}
	switch {
	case earlier != nil && write.DryRun:
		return answer(max(earlier.Refused, http.StatusOK), earlier.Answer)
	case present != nil && write.Method == http.MethodPost:
		return refuse(apierrors.NewAlreadyExists(resource, write.Name))
	case present == nil && write.Method != http.MethodPost:
		return refuse(apierrors.NewNotFound(resource, write.Name))
	case present != nil && (earlier != nil || hasSpec(present, write)):
		return succeed(write, present)
	}
	err := fmt.Errorf("the recording has no such write: %s %s", write, write.Sent)
	for _, step := range s.timeline.Steps[s.writes.next:] {
		if step.Write != nil && step.Write.String() == write.String() {
			err = fmt.Errorf("%s is not as recorded (-recorded +sent):\n%s", write, cmp.Diff(decode(step.Write.Sent), decode(write.Sent)))
			break
		}
	}
	s.writes.diverge(err)
	return nil, err
}

// hasSpec reports whether an object has every value of the spec that a write sends. It may also have defaults.
func hasSpec(present *object, write *Write) bool {
	sent := decode(write.Sent)["spec"]
	if sent == nil {
		return write.Method == http.MethodPatch // It only sets an annotation.
	}
	return equality.Semantic.DeepDerivative(sent, decode(present.json)["spec"])
}

func decode(data []byte) (value map[string]any) {
	_ = json.Unmarshal(data, &value) // It has been parsed before.
	return value
}

func succeed(write *Write, result *object) (*http.Response, error) {
	if write.Method == http.MethodDelete {
		return answer(http.StatusOK, []byte(`{"apiVersion":"v1","kind":"Status","status":"Success"}`))
	}
	return answer(http.StatusOK, result.json)
}

// playWrite plays a step that has a write. Unless that was refused, or a dry run,
// it first waits for podsvc to make it. The caller holds the lock.
func (s *server) playWrite(ctx context.Context, step Step) {
	switch {
	case step.Write.DryRun:
		return
	case step.Write.Refused != 0:
		s.writes.refusals = slices.Insert(s.writes.refusals, 0, step.Write)
		return
	}
	s.writes.refusals = slices.DeleteFunc(s.writes.refusals, step.Write.sameAs)
	for {
		at := slices.IndexFunc(s.writes.waiting, func(w *waitingWrite) bool { return !w.landed && w.sameAs(step.Write) })
		if at >= 0 {
			if step.Change != nil {
				s.apply(step.Change, answerLead)
			}
			s.writes.waiting[at].landed, s.writes.waiting[at].result = true, s.objects[step.Write.key()]
			return
		}
		// A write that changed nothing need not come.
		if step.Change == nil || s.awaitChange(ctx) != nil {
			return
		}
	}
}

// awaitChange gives up the lock until something has changed, or ctx has ended.
func (s *server) awaitChange(ctx context.Context) error {
	changed := s.changed.next()
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
