package httpapi

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler"
)

func TestClientSendsWhatCurlWould(t *testing.T) {
	f := newFixture(t)
	_, c := f.serve()
	got, err := c.DeployWithResponse(t.Context(), "shop", nil, client.Workload{
		Image: "shop:v7", Version: "v7", AppType: "web", Replicas: new(int32(0)), Memory: "1G",
		Envs:        map[string]string{"PORT": "8000"},
		Healthcheck: client.Healthcheck{ReadinessProbe: &client.Probe{TCPSocket: &client.TCPProbe{}}},
	})
	if err != nil || got.JSON202 == nil {
		t.Fatalf("%+v, %v", got, err)
	}
	equal(t, "finished and started", []bool{got.JSON202.Status.Finished(), !got.JSON202.StartedAt.IsZero()}, []bool{false, false})

	workload, err := spec.AllowAll.ReadDeploy("shop", []byte(`{"replicas": 0, "memory": "1G", "envs": {"PORT": 8000},
		"healthcheck": {"readinessProbe": {"tcpSocket": {}}}, `+release[1:]))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "input", string(f.jobs.submitted[0].Input), string(scheduler.PlanDeploy(workload).Input))
}

// The client sends a parameter even if it is zero, so zero must mean absent.
func TestClientsZeroParametersMeanAbsent(t *testing.T) {
	f := newFixture(t)
	f.jobs.job.Status = jobs.Succeeded
	_, c := f.serve()
	ctx := t.Context()
	succeeds := func(got interface {
		StatusCode() int
		GetBody() []byte
	}, err error,
	) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		if got.StatusCode()/100 != 2 {
			t.Errorf("got %d: %s", got.StatusCode(), got.GetBody())
		}
	}
	succeeds(c.ListJobsWithResponse(ctx, &client.ListJobsParams{}))
	succeeds(c.GetJobWithResponse(ctx, jobID, &client.GetJobParams{}))
	succeeds(c.GetJobLogWithResponse(ctx, jobID, &client.GetJobLogParams{}))
	succeeds(c.ListPodsWithResponse(ctx, "shop", &client.ListPodsParams{}))
	succeeds(c.GetPodWithResponse(ctx, "shop", podName, &client.GetPodParams{}))
	succeeds(c.GetPodLogWithResponse(ctx, "shop", podName, &client.GetPodLogParams{}))
	succeeds(c.DeletePodWithResponse(ctx, "shop", podName, &client.DeletePodParams{}))
	succeeds(c.TerminateWithResponse(ctx, "shop", &client.TerminateParams{}, client.Termination{All: true}))
	equal(t, "limit", f.jobs.filter.Limit, defaultPageSize)
	equal(t, "log options", f.cluster.logOptions, corev1.PodLogOptions{})
}
