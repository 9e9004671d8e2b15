package podless

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Package check replays the usual cases from a real cluster. These are the ones that it has no recording of.

// cluster is a Cluster. If it is forbidden, the caller may read nothing of it but the events.
type cluster struct {
	objects   map[string]Object
	workloads []kinds.Workload
	events    []judge.Event
	forbidden bool
}

func (c *cluster) Get(kind schema.GroupKind, name string) (snapshot.Object, bool) {
	if object := c.objects[kind.Kind+"/"+name]; object != nil && !c.forbidden {
		return object, true
	}
	return nil, !c.forbidden
}

func (c *cluster) Pods() (*PodIndex, bool) { return IndexPods(c.workloads), !c.forbidden }

func (c *cluster) Events(*snapshot.Meta) []judge.Event { return c.events }

// add takes an object as YAML, and returns nil for a workload.
func (c *cluster) add(t *testing.T, manifest string) (kept Object) {
	t.Helper()
	var whole unstructured.Unstructured
	data, err := yaml.ToJSON([]byte("---\n" + manifest))
	if err == nil {
		err = whole.UnmarshalJSON(data)
	}
	if err != nil {
		t.Fatalf("%s: %v", manifest, err)
	}
	typed, _, _ := scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil) // A custom resource has no type.
	if at := slices.IndexFunc(kinds.All(), func(k kinds.Kind) bool { return k.Name == whole.GetKind() }); at >= 0 {
		c.workloads = append(c.workloads, kinds.All()[at].Adapt(typed))
		return nil
	}
	kept = ByConditions(&whole)
	if at := slices.IndexFunc(All(), func(k Kind) bool { return k.Name == whole.GetKind() }); at >= 0 {
		kept = All()[at].Adapt(typed)
	}
	c.objects[whole.GetKind()+"/"+whole.GetName()] = kept
	return kept
}

// ruleCase is an object among others. want begins the summary of its finding.
type ruleCase struct {
	name, object string
	others       []string
	events       []judge.Event
	forbidden    bool
	want         string
}

func summary(f Finding) string {
	switch {
	case f.Cause != nil && f.Slow:
		return "slow: " + f.Cause.Message
	case f.Cause != nil:
		return "problem: " + f.Cause.Message
	case len(f.Warnings) > 0:
		return "warning: " + f.Warnings[0].Reason
	case f.Unsure:
		return "unsure"
	default:
		return "well"
	}
}

func judgeCases(t *testing.T, cases []ruleCase) {
	t.Helper()
	for _, c := range cases {
		around := &cluster{objects: map[string]Object{}, events: c.events, forbidden: c.forbidden}
		for _, other := range c.others {
			around.add(t, other)
		}
		if got := summary(around.add(t, c.object).Judge(around)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestAFindingIsDecidedOnceItHasHadItsTime(t *testing.T) {
	at := func(second int) time.Time { return time.Date(2026, 3, 2, 12, 0, second, 0, time.UTC) }
	for name, c := range map[string]struct {
		Finding
		Wait
		want time.Time
	}{
		"missing, at one look":        {Finding{Since: at(0), MayBeComing: true}, Wait{}, time.Time{}},
		"missing since before a wait": {Finding{Since: at(0), MayBeComing: true}, Wait{Began: at(50)}, at(60)},
		"missing since within a wait": {Finding{Since: at(55), MayBeComing: true}, Wait{Began: at(50)}, at(65)},
		"missing, in a short wait":    {Finding{MayBeComing: true}, Wait{Began: at(50), Deadline: at(53)}, at(53)},
		"failed, in a wait":           {Finding{Since: at(55)}, Wait{Began: at(50)}, time.Time{}},
		"with a grace, at one look":   {Finding{Since: at(0), Grace: 30 * time.Second}, Wait{}, at(30)},
		"slow, at one look":           {Finding{Since: at(0), Slow: true}, Wait{}, at(120)},
		"slow, in a long wait":        {Finding{Slow: true}, Wait{Began: at(0), Deadline: at(600)}, at(600)},
		"unsure, in a wait":           {Finding{Unsure: true}, Wait{Began: at(0)}, at(10)},
	} {
		if got := c.DecidedAt(c.Wait); !got.Equal(c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAWriteOfTheStatusGivesNoMoreTime(t *testing.T) {
	at := func(second int64) *metav1.Time { return new(metav1.Unix(second, 0)) }
	kept := identityOf(&metav1.ObjectMeta{CreationTimestamp: *at(1), ManagedFields: []metav1.ManagedFieldsEntry{{Time: at(5)}, {Time: at(9), Subresource: "status"}}})
	if since := kept.missing("", "").Since; since.Unix() != 5 {
		t.Errorf("it counts from %d", since.Unix())
	}
}
