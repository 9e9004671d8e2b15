package durable

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

var stride = flag.Int("stride", 8, "crash podsvc at only one in this many of the moments around its writes")

// stride thins a sample out further for the scenarios with a config or schedules, since most of their writes are those of any release.
func (s scenario) stride() int {
	if s.password != "" || s.types != nil {
		return *stride * *stride
	}
	return *stride
}

// cut is the moment of a crash: just before a write reaches the API server, or
// just after, before its answer does podsvc.
type cut struct {
	write string
	after bool
}

// ending is all that must not depend on a crash.
type ending struct {
	Outcome, Output string
	Result          client.Result
	Objects         []string
}

// TestACrashAtAnyWriteChangesNothing plays each scenario undisturbed, and then twice for each
// write that it made, killing podsvc there. Of a sample of those moments, each run takes another.
func TestACrashAtAnyWriteChangesNothing(t *testing.T) {
	t.Parallel()
	for _, s := range append(scenarios(), scheduleScenarios()...) {
		t.Run(s.name, func(t *testing.T) {
			if t.Parallel(); s.needsNode {
				lab.RequireRealNode(t)
			}
			want, writes := play(t, s, cut{})
			if want.Outcome != s.outcome {
				t.Fatalf("undisturbed, it ends as %+v", want)
			}
			// With no writes noted, the loop below would crash podsvc nowhere.
			if !slices.ContainsFunc(writes, func(write string) bool { return strings.HasPrefix(write, "PUT record") }) {
				t.Fatalf("no update of the job's record is among the writes %q", writes)
			}
			stride := s.stride()
			moment := rand.IntN(stride)
			for _, write := range writes {
				for _, when := range []string{"before", "after"} {
					if moment++; moment%stride != 0 {
						continue
					}
					t.Run(when+" "+write, func(t *testing.T) {
						t.Parallel()
						got, writes := play(t, s, cut{write, when == "after"})
						if diff := cmp.Diff(want, got); diff != "" {
							t.Errorf("-undisturbed +crashed:\n%s", diff)
						}
						// Only a progress write can be overtaken by the next.
						if !slices.Contains(writes, write) && !strings.HasPrefix(write, "PUT record running") {
							t.Errorf("the write never came; these did: %q", writes)
						}
					})
				}
			}
		})
	}
}

// crasher kills podsvc at a cut, and notes the writes that it sees.
type crasher struct {
	at  cut
	app *rig.App
	// died is closed at the crash, and revived once podsvc may be heard again.
	died, revived chan struct{}

	mu     sync.Mutex
	writes []string
	job    string
	// shown is the job's log as a client could have read it just before the crash.
	shown client.JobLog
}

func (c *crasher) intercept(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
	write := nameOfWrite(r)
	if write == "" {
		upstream.ServeHTTP(w, r)
		return
	}
	// Writes go one at a time, so that none slips through beside the one that is cut.
	c.mu.Lock()
	defer c.mu.Unlock()
	if isClosed(c.died) && !isClosed(c.revived) || r.Context().Err() != nil {
		panic(http.ErrAbortHandler)
	}
	first := !slices.Contains(c.writes, write)
	if first {
		c.writes = append(c.writes, write)
	}
	if !first || write != c.at.write {
		upstream.ServeHTTP(w, r)
		return
	}

	if c.at.after {
		upstream.ServeHTTP(httptest.NewRecorder(), r)
	}
	if _, body, err := c.app.Fetch(r.Context(), "/v1/jobs/"+c.job+"/logs"); err == nil {
		_ = json.Unmarshal([]byte(body), &c.shown)
	}
	c.app.Process.Kill()
	close(c.died)
	panic(http.ErrAbortHandler)
}

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// play runs a scenario as a careful controller would: it repeats a call that
// gets no answer, with the same idempotency key.
func play(t *testing.T, s scenario, at cut) (ending, []string) {
	app := steady.NewApp(t)
	request := s.prepare(app)
	earlier, starts := app.Pods(), lab.WatchStarts(t, app.Name)

	proxy := lab.NewProxy(t)
	app.Podsvc = lab.ServeBinary(t, plain, rig.Name("state"), "--kubeconfig", proxy.Kubeconfig, "--namespaces", app.Name)
	c := &crasher{at: at, app: app, died: make(chan struct{}), revived: make(chan struct{})}
	proxy.Set(c.intercept)

	var job client.Job
	canceled := s.cancelWhen == nil
	rig.Eventually(t, "the job has finished", func() bool {
		if isClosed(c.died) && !isClosed(c.revived) {
			close(c.revived)
			if err := app.Restart(); err != nil {
				t.Fatal(err)
			}
		}
		if job.ID == "" {
			_, job, _ = app.Send(t.Context(), app.Name, request, "the-key")
			c.mu.Lock()
			c.job = job.ID
			c.mu.Unlock()
			return false
		}
		response, err := app.Client.GetJobWithResponse(t.Context(), job.ID, nil)
		if err != nil {
			return false
		}
		if response.JSON200 == nil {
			t.Fatalf("the accepted job is lost: %s", response.Body)
		}
		if job = *response.JSON200; !canceled && s.cancelWhen(job) {
			_, err := app.Client.CancelJobWithResponse(t.Context(), job.ID, nil)
			canceled = err == nil
		}
		// The watch can show the last write while its answer is still held back.
		c.mu.Lock()
		defer c.mu.Unlock()
		return job.Status.Finished() && isClosed(c.died) == isClosed(c.revived)
	})

	c.mu.Lock()
	defer c.mu.Unlock()
	if log := app.JobLog(job, 0).Items; len(log) < len(c.shown.Items) || len(c.shown.Items) > 0 && !cmp.Equal(log[:len(c.shown.Items)], c.shown.Items) {
		t.Errorf("lines that had been shown have changed:\n%+v\n%+v", c.shown.Items, log)
	}
	end := ending{Outcome: rig.Outcome(job), Result: job.Result, Objects: objects(app, job, func(name string) bool {
		return slices.ContainsFunc(earlier, func(pod corev1.Pod) bool { return pod.Name == name })
	})}
	if job.Kind == "run" || job.Kind == "release" {
		end.Output = app.Output(job)
	}
	if slices.ContainsFunc(job.Steps, func(step client.Step) bool { return step.Name == "verify_command" }) {
		_, end.Output, _ = app.Fetch(t.Context(), "/v1/jobs/"+job.ID+"/output?step=verify_command")
	}
	if s.history != nil && (!slices.Equal(app.History(), s.history) || !slices.Equal(app.Versions(), []string{s.history[0], s.history[0]})) {
		t.Errorf("the history is %v, and the types are on %v", app.History(), app.Versions())
	}
	if s.password != "" {
		wantPassword(app, s.password)
	}
	for _, d := range app.Deployments() {
		if note, noted := d.Annotations["podsvc.io/pace"]; noted || d.Spec.MinReadySeconds > 60 {
			t.Errorf("%s is left with minReadySeconds %d, and the note %s", d.Name, d.Spec.MinReadySeconds, note)
		}
	}
	for _, pod := range earlier {
		if s.keepsOldPods && !slices.ContainsFunc(app.LivePods(), func(now corev1.Pod) bool { return now.UID == pod.UID }) {
			t.Errorf("pod %s has been stopped", pod.Name)
		}
	}
	if s.types != nil {
		s.types.check(app)
	}
	if starts.Of(job.ID) > 1 {
		t.Errorf("%d pods were started", starts.Of(job.ID))
	}
	return end, slices.Clone(c.writes)
}

// objects describes what the app's and the state namespace hold, without the names that differ between runs.
func objects(app *rig.App, job client.Job, wasThere func(pod string) bool) []string {
	var lines []string
	add := func(format string, args ...any) {
		lines = append(lines, strings.NewReplacer(app.Name, "APP", job.ID, "JOB").Replace(fmt.Sprintf(format, args...)))
	}
	for _, d := range app.Deployments() {
		template := d.Spec.Template
		add("Deployment %s: %d of %s, by this job: %v", d.Name, *d.Spec.Replicas, template.Labels["version"], template.Annotations["podsvc.io/job"] == job.ID)
	}
	for _, rs := range rig.Must(app.Kube.AppsV1().ReplicaSets(app.Name).List(app.T.Context(), metav1.ListOptions{}))(app.T).Items {
		add("ReplicaSet: %d of %s", *rs.Spec.Replicas, rs.Labels["version"])
	}
	for _, cronJob := range app.CronJobs() {
		add("CronJob %s: %s, by this job: %v", cronJob.Name, rig.Must(json.Marshal(cronJob.Spec))(app.T), cronJob.Annotations["podsvc.io/job"] == job.ID)
	}
	pods := app.Pods()
	if job.Kind == "deploy" || job.Kind == "restart" || len(job.Steps) > 0 {
		pods = app.LivePods() // These do not wait for the older pods to be gone.
	}
	for _, pod := range pods {
		if job.Result.RolledBack && len(job.Steps) > 0 {
			pod.Name = "" // Whether a healthy type had replaced its pod by the time another failed is a matter of timing.
		}
		add("pod of %s, %s, there before: %v", pod.Labels["version"], pod.Status.Phase, wasThere(pod.Name))
	}
	for _, secret := range app.Secrets() {
		delete(secret.Data, "history") // It has times in it. The scenario says what it must hold.
		add("Secret %s: %q", secret.Name, secret.Data)
	}
	for _, secret := range rig.Must(app.Kube.CoreV1().Secrets(app.State).List(app.T.Context(), metav1.ListOptions{}))(app.T).Items {
		add("stored: %s", secret.Name)
	}
	slices.Sort(lines)
	return lines
}
