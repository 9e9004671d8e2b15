package rig

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/client"
)

// App is one test's namespace and the podsvc that serves it. Its methods fail
// the test on any error.
type App struct {
	*Podsvc
	Name string
	// Kube is an administrator's client, and Image is busybox.
	Kube  kubernetes.Interface
	Image string
	T     testing.TB
}

// NewApp makes a namespace whose pods last as long as the test.
func (p *Podsvc) NewApp(t testing.TB) *App {
	t.Helper()
	return p.NewAppNamed(t, Name("app"))
}

// NewAppNamed is NewApp with a name that no other test may use.
func (p *Podsvc) NewAppNamed(t testing.TB, name string) *App {
	t.Helper()
	a := &App{Podsvc: p, Name: name, Kube: p.rig.Client, Image: p.rig.Image, T: t}
	namespaces := a.Kube.CoreV1().Namespaces()
	Must(namespaces.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: a.Name}}, metav1.CreateOptions{}))(t)
	t.Cleanup(func() { p.rig.vacate(a.Name) })
	Eventually(t, "the namespace has its service account", func() bool {
		_, err := a.Kube.CoreV1().ServiceAccounts(a.Name).Get(t.Context(), "default", metav1.GetOptions{})
		return err == nil
	})
	return a
}

// Started returns the job of a 202, from a call of the generated client.
func (a *App) Started(response *http.Response, err error) client.Job {
	a.T.Helper()
	defer Must(response, err)(a.T).Body.Close()
	body := Must(io.ReadAll(response.Body))(a.T)
	var job client.Job
	if response.StatusCode != http.StatusAccepted || json.Unmarshal(body, &job) != nil {
		a.T.Fatalf("want 202 and a job, got %d: %s", response.StatusCode, body)
	}
	return job
}

// Deploy starts a deploy.
func (a *App) Deploy(w client.Workload) client.Job {
	a.T.Helper()
	return a.Started(a.Client.Deploy(a.T.Context(), a.Name, nil, w))
}

// Create starts a bare pod.
func (a *App) Create(w client.Workload) client.Job {
	a.T.Helper()
	return a.Started(a.Client.CreatePod(a.T.Context(), a.Name, nil, w))
}

// Run starts a one-off command.
func (a *App) Run(request client.Workload) client.Job {
	a.T.Helper()
	return a.Started(a.Client.Run(a.T.Context(), a.Name, nil, request))
}

// Scale starts a scale.
func (a *App) Scale(request client.Scaling) client.Job {
	a.T.Helper()
	return a.Started(a.Client.Scale(a.T.Context(), a.Name, nil, request))
}

// RestartType starts a restart.
func (a *App) RestartType(request client.Restart) client.Job {
	a.T.Helper()
	return a.Started(a.Client.Restart(a.T.Context(), a.Name, nil, request))
}

// WaitFor starts a wait.
func (a *App) WaitFor(request client.PodWait) client.Job {
	a.T.Helper()
	return a.Started(a.Client.WaitForPods(a.T.Context(), a.Name, nil, request))
}

// Cancel asks for a job to stop.
func (a *App) Cancel(job client.Job) client.Job {
	a.T.Helper()
	return a.Started(a.Client.CancelJob(a.T.Context(), job.ID, nil))
}

// Output returns what a run has printed.
func (a *App) Output(job client.Job) string {
	a.T.Helper()
	response := Must(a.Client.GetJobOutputWithResponse(a.T.Context(), job.ID, nil))(a.T)
	if response.StatusCode() != http.StatusOK {
		a.T.Fatalf("reading the output of job %s: %s", job.ID, response.Body)
	}
	return string(response.Body)
}

// Until waits for an unfinished job to meet a condition, and returns it then.
func (a *App) Until(job client.Job, what string, condition func(client.Job) bool) client.Job {
	a.T.Helper()
	Eventually(a.T, what, func() bool {
		job = a.Job(job)
		return condition(job) || job.Status.Finished()
	})
	if !condition(job) {
		a.T.Fatalf("the job ended before %s; its log:\n%s", what, a.LogText(job))
	}
	return job
}

// Terminate starts a termination.
func (a *App) Terminate(what client.Termination) client.Job {
	a.T.Helper()
	return a.Started(a.Client.Terminate(a.T.Context(), a.Name, nil, what))
}

// DeletePod starts the removal of one pod.
func (a *App) DeletePod(name string, params client.DeletePodParams) client.Job {
	a.T.Helper()
	return a.Started(a.Client.DeletePod(a.T.Context(), a.Name, name, &params))
}

// Job returns a job as it now stands.
func (a *App) Job(job client.Job) client.Job { return a.job(job, 0) }

// Ended waits for a job to end.
func (a *App) Ended(job client.Job) client.Job { return a.job(job, int(WaitLimit.Seconds())) }

func (a *App) job(job client.Job, wait int) client.Job {
	a.T.Helper()
	response := Must(a.Client.GetJobWithResponse(a.T.Context(), job.ID, &client.GetJobParams{Wait: wait}))(a.T)
	if response.JSON200 == nil {
		a.T.Fatalf("reading job %s: %s", job.ID, response.Body)
	}
	return *response.JSON200
}

// Expect waits for a job to end with the outcome: a status or, for a failure, a
// reason. The error must contain all the words given.
func (a *App) Expect(job client.Job, outcome string, words ...string) client.Job {
	a.T.Helper()
	job = a.Ended(job)
	failure := string(Must(json.Marshal(job.Error))(a.T))
	if got := Outcome(job); got != outcome || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(failure, word) }) {
		a.T.Fatalf("the %s job: want %s %q, got %s %s; its log:\n%s", job.Kind, outcome, words, got, failure, a.LogText(job))
	}
	return job
}

// Succeed waits for a job to succeed.
func (a *App) Succeed(job client.Job) client.Job {
	a.T.Helper()
	return a.Expect(job, string(client.JobStatusSucceeded))
}

// Outcome returns a failed job's reason, and any other job's status.
func Outcome(job client.Job) string {
	if job.Status == client.JobStatusFailed {
		return job.Error.Reason
	}
	return string(job.Status)
}

// JobLog returns a job's log after a line.
func (a *App) JobLog(job client.Job, after int) client.JobLog {
	a.T.Helper()
	response := Must(a.Client.GetJobLogWithResponse(a.T.Context(), job.ID, &client.GetJobLogParams{After: after}))(a.T)
	if response.JSON200 == nil {
		a.T.Fatalf("reading the log of job %s: %s", job.ID, response.Body)
	}
	return *response.JSON200
}

// LogText returns the messages of a job's log, a line each.
func (a *App) LogText(job client.Job) string {
	a.T.Helper()
	var text strings.Builder
	for _, line := range a.JobLog(job, 0).Items {
		text.WriteString(line.Message + "\n")
	}
	return text.String()
}

// Pods returns the namespace's pods, straight from Kubernetes.
func (a *App) Pods() []corev1.Pod {
	a.T.Helper()
	return Must(a.Kube.CoreV1().Pods(a.Name).List(a.T.Context(), metav1.ListOptions{}))(a.T).Items
}

// LivePods returns those that are not terminating, but for any that the kubelet has turned away because it had
// yet to see a label that a test gave the node. Such a pod stays, beside its replacement.
func (a *App) LivePods() []corev1.Pod {
	a.T.Helper()
	return slices.DeleteFunc(a.Pods(), func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Reason == "NodeAffinity"
	})
}

// Deployments returns the namespace's Deployments.
func (a *App) Deployments() []appsv1.Deployment {
	a.T.Helper()
	return Must(a.Kube.AppsV1().Deployments(a.Name).List(a.T.Context(), metav1.ListOptions{}))(a.T).Items
}

// Secrets returns the namespace's Secrets.
func (a *App) Secrets() []corev1.Secret {
	a.T.Helper()
	return Must(a.Kube.CoreV1().Secrets(a.Name).List(a.T.Context(), metav1.ListOptions{}))(a.T).Items
}
