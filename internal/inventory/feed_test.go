package inventory

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/judge/kinds"
)

// podServer is an API server of pods whose lists and whose watch the test writes apart, so that either can lag.
type podServer struct {
	lists  chan corev1.PodList
	events *io.PipeWriter
	watch  *io.PipeReader
}

func (s *podServer) RoundTrip(request *http.Request) (*http.Response, error) {
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: s.watch}
	if request.URL.Query().Has("watch") {
		return response, nil
	}
	select {
	case list := <-s.lists:
		data, err := json.Marshal(list)
		response.Body = io.NopCloser(bytes.NewReader(data))
		return response, err
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
}

// podOf takes a name, a letter that tells pods of that name apart, and a revision, as in "db a 7".
func podOf(written string) corev1.Pod {
	parts := strings.Fields(written)
	return corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: parts[0], UID: types.UID(parts[1]), ResourceVersion: parts[2]},
	}
}

func (s *podServer) answerList(revision string, pods ...string) {
	list := corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, ListMeta: metav1.ListMeta{ResourceVersion: revision}}
	for _, pod := range pods {
		list.Items = append(list.Items, podOf(pod))
	}
	s.lists <- list
}

// followPods calls use with an inventory that has listed the pod "db a 5" at revision 10, and watches from there.
func followPods(t *testing.T, use func(*testing.T, *Inventory, *podServer)) {
	synctest.Test(t, func(t *testing.T) {
		server := &podServer{lists: make(chan corev1.PodList)}
		server.watch, server.events = io.Pipe()
		connection, err := Connect(&rest.Config{Host: "http://cluster.invalid", Transport: server})
		if err != nil {
			t.Fatal(err)
		}
		v, stop := connection.Follow(t.Context(), false)
		defer stop()
		go server.answerList("10", "db a 5")
		if err := v.Load(t.Context(), v.Pods, "shop"); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		use(t, v, server)
	})
}

func held(v *Inventory) string {
	var pods []string
	for _, pod := range v.List(v.Pods, "shop") {
		pods = append(pods, fmt.Sprint(pod.Metadata().Name, " ", pod.Metadata().UID, " ", pod.Metadata().Revision))
	}
	slices.Sort(pods)
	return strings.Join(pods, ", ")
}

func TestTheNewerOfALiveReadAndTheWatchCounts(t *testing.T) {
	// A step is a change that the watch brings, or the answer to a live read with its revision. Behind it is what must be held then.
	for name, steps := range map[string][][2]string{
		"the watch alone":           {{"MODIFIED db a 11", "db a 11"}, {"ADDED web b 12", "db a 11, web b 12"}, {"DELETED db a 13", "web b 12"}},
		"a late change":             {{"LIST 20,db a 15", "db a 15"}, {"MODIFIED db a 11", "db a 15"}, {"MODIFIED db a 21", "db a 21"}},
		"a late pod that has gone":  {{"LIST 20", ""}, {"ADDED web b 11", ""}, {"MODIFIED db a 12", ""}, {"DELETED web b 13", ""}},
		"a late removal of a name":  {{"LIST 20,db b 15", "db b 15"}, {"MODIFIED db a 11", "db b 15"}, {"DELETED db a 12", "db b 15"}, {"ADDED db b 13", "db b 15"}},
		"a list before a change":    {{"MODIFIED db a 21", "db a 21"}, {"LIST 20,db a 15", "db a 21"}},
		"a list before a new pod":   {{"ADDED web b 21", "db a 5, web b 21"}, {"LIST 20,db a 5", "db a 5, web b 21"}},
		"a list before a removal":   {{"DELETED db a 21", ""}, {"LIST 20,db a 5", ""}},
		"a list before a successor": {{"DELETED db a 21", ""}, {"ADDED db b 22", "db b 22"}, {"LIST 20,db a 5", "db b 22"}},
	} {
		t.Run(name, func(t *testing.T) {
			followPods(t, func(t *testing.T, v *Inventory, server *podServer) {
				for _, step := range steps {
					var err error
					if what, rest, _ := strings.Cut(step[0], " "); what == "LIST" {
						parts := strings.Split(rest, ",")
						go server.answerList(parts[0], parts[1:]...)
						err = v.Refresh(t.Context(), "shop", v.Pods)
					} else {
						err = json.NewEncoder(server.events).Encode(map[string]any{"type": what, "object": podOf(rest)})
					}
					if time.Sleep(time.Second); held(v) != step[1] || err != nil {
						t.Errorf("after %s it holds %q, and should hold %q: %v", step[0], held(v), step[1], err)
					}
				}
			})
		})
	}
}

func TestThoseWhoAskDuringALiveReadShareTheNext(t *testing.T) {
	followPods(t, func(t *testing.T, v *Inventory, server *podServer) {
		answers := make(chan string, 10)
		var askers sync.WaitGroup
		ask := func() {
			if err := v.Refresh(t.Context(), "shop", v.Pods); err != nil {
				t.Error(err)
			}
			answers <- held(v)
		}
		for range cap(answers) {
			askers.Go(ask)
			synctest.Wait()
		}
		server.answerList("20", "db a 15")
		synctest.Wait()
		if len(answers) != 1 || <-answers != "db a 15" {
			t.Errorf("a read has answered %d more who asked after it began", len(answers))
		}
		server.answerList("30", "db a 25")
		askers.Wait()
		for range len(answers) {
			if got := <-answers; got != "db a 25" {
				t.Errorf("one got %q", got)
			}
		}
	})
}

func TestALiveReadThatIsGivenUpAnswersNoOneElse(t *testing.T) {
	followPods(t, func(t *testing.T, v *Inventory, server *podServer) {
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() { _ = v.Refresh(impatient, "shop", v.Pods) }()
		synctest.Wait()
		time.AfterFunc(5*time.Second, func() { server.answerList("20", "db a 15") })
		if err := v.Refresh(t.Context(), "shop", v.Pods); err != nil || held(v) != "db a 15" {
			t.Errorf("it holds %q: %v", held(v), err)
		}
	})
}

func TestASourceWakesForItsWorkloadAndKeepsItOnceItIsGone(t *testing.T) {
	followPods(t, func(t *testing.T, v *Inventory, server *podServer) {
		source := v.Open(v.Get(v.Pods, "shop", "db"))
		defer source.Close()
		for _, c := range []struct {
			change, pod string
			wakes, gone bool
		}{{"ADDED", "web b 11", false, false}, {"MODIFIED", "db a 12", true, false}, {"DELETED", "db a 13", true, true}, {"ADDED", "db c 14", false, true}} {
			err := json.NewEncoder(server.events).Encode(map[string]any{"type": c.change, "object": podOf(c.pod)})
			synctest.Wait()
			woke := len(source.Changed()) > 0
			if gone := source.Snapshot().Workloads["a"].(kinds.Workload).Deleting; woke != c.wakes || gone != c.gone || err != nil {
				t.Errorf("%+v: it woke: %t; it is gone: %t; %v", c, woke, gone, err)
			}
		}
	})
}
