package httpapi

import (
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/status"
)

func TestPodHasEveryField(t *testing.T) {
	f := newFixture(t)
	f.cluster.pods = []status.Pod{{
		Name: "one", UID: "u", AppType: "web", Version: "v7", Image: "shop:v7", Labels: map[string]string{"type": "web"},
		State: "error", Reason: "CrashLoopBackOff", Message: "it ends", Deleted: true, Restarts: 2,
		Node: "n1", IP: "10.0.0.7", StartedAt: noon(),
		LastExit: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled", FinishedAt: metav1.NewTime(noon())},
	}}
	f.get(shop + "/pods/one").json(`{
		"name": "one", "uid": "u", "app_type": "web", "version": "v7", "image": "shop:v7", "labels": {"type": "web"},
		"state": "error", "reason": "CrashLoopBackOff", "message": "it ends", "ready": false, "deleted": true, "restarts": 2,
		"node": "n1", "ip": "10.0.0.7", "started_at": "2026-03-02T12:00:00Z", "problem": null,
		"last_exit": {"code": 137, "reason": "OOMKilled", "finished_at": "2026-03-02T12:00:00Z"}}`)
}

func TestPodsMustMatchEveryFilter(t *testing.T) {
	f := newFixture(t)
	f.cluster.pods = []status.Pod{
		{Name: "a", State: "up", Labels: map[string]string{"type": "web", "version": "v1"}},
		{Name: "b", State: "up", Labels: map[string]string{"type": "web", "version": "v2"}},
		{Name: "c", State: "up", Labels: map[string]string{"type": "worker", "version": "v2"}},
	}
	for query, want := range map[string][]string{
		"":                                    {"a", "b", "c"},
		"app_type=&version=&selector=":        {"a", "b", "c"},
		"app_type=web":                        {"a", "b"},
		"app_type=web&version=v2":             {"b"},
		"version=v2&selector=type+notin(web)": {"c"},
		"app_type=web&selector=type%3Dworker": {},
	} {
		pods := decode[client.PodList](f.get(shop + "/pods?" + query).status(http.StatusOK)).Items
		equal(t, query, convertAll(pods, func(pod client.Pod) string { return pod.Name }), want)
	}
}

func TestRawPodsAreReadLive(t *testing.T) {
	f := newFixture(t)
	one := decode[client.KubernetesPod](f.get(podPath + "?raw=true"))
	equal(t, "UID", one.UID, "live-uid")
	equal(t, "list", decode[client.KubernetesPodList](f.get(shop+"/pods?raw=1")).Items, []client.KubernetesPod{one})
	f.get(shop + "/pods?raw=true&version=v0").json(`{"items": []}`)
}

func TestPodEvents(t *testing.T) {
	f := newFixture(t)
	f.get(podPath + "/events").json(`{"items": []}`)
	f.cluster.events = []judge.Event{{Time: noon(), Type: "Normal", Reason: "Scheduled", Message: "on n1", Count: 1}}
	f.get(podPath + "/events").json(`{"items": [
		{"time": "2026-03-02T12:00:00Z", "type": "Normal", "reason": "Scheduled", "message": "on n1", "count": 1}]}`)
}

func TestPodRoutesPassOnTheSchedulersErrors(t *testing.T) {
	f := newFixture(t)
	f.cluster.err = status.ErrRefused
	f.get(shop + "/pods?raw=true").problem(http.StatusBadGateway)
	for _, rest := range []string{"", "?raw=true", "/events", "/logs"} {
		f.get(shop + "/pods/absent" + rest).problem(http.StatusNotFound)
		f.get(podPath + rest).problem(http.StatusBadGateway)
	}
	f.cluster.err = status.ErrNoLog
	f.get(podPath + "/logs?follow=true").problem(http.StatusConflict)
}
