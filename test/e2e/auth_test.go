package e2e

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/podsvc/podsvc/api"
	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// call is a request, the rights that it takes, and its status for a caller who has just those.
type call struct {
	body   string
	status int
	rights []string
}

// callsByOperation has calls for each operation of the OpenAPI document.
func callsByOperation(image, envValue string) map[string][]call {
	const ok, accepted = http.StatusOK, http.StatusAccepted
	workload := func(name string, rights ...string) []call {
		const format = `{"image": %q, "version": "v1", "app_type": "web", "name": %q, "tags": {"pool": "none"}, "envs": {%s}}`
		return []call{
			{fmt.Sprintf(format, image, name, ""), accepted, rights},
			{fmt.Sprintf(format, image, name+"-env", `"KEY": "`+envValue+`"`), accepted, append([]string{"create secrets", "update secrets"}, rights...)},
		}
	}
	const release = `{"image": %q, "version": "v1", "envs": {"KEY": %q}, "tags": {"pool": "none"}, "processes": {"web": {}}%s}`
	wholeApp := []string{"create deployments", "update deployments", "create secrets", "update secrets", "delete secrets"}
	public, readPods := []call{{"", ok, nil}}, []call{{"", ok, []string{"list pods"}}}
	noSuchVersion := []call{{"", http.StatusNotFound, []string{"list pods"}}}
	return map[string][]call{
		"deploy":    workload("deploy", "create deployments", "update deployments"),
		"createPod": workload("create", "create pods"),
		"run":       append(workload("run", "create pods"), call{`{"from": "absent"}`, accepted, []string{"create pods", "get deployments"}}),
		"release": {
			{fmt.Sprintf(release, image, envValue, ""), accepted, wholeApp},
			{fmt.Sprintf(release, image, envValue, `, "release_command": {"args": ["go"]}`), accepted, append([]string{"create pods"}, wholeApp...)},
			{
				strings.Replace(fmt.Sprintf(release, image, envValue, ""), `"web": {}`, `"web": {}, "clock": {"schedule": "@yearly"}`, 1), accepted,
				append([]string{"create cronjobs", "update cronjobs", "delete cronjobs"}, wholeApp...),
			},
		},
		"rollback":     {{"", accepted, wholeApp}, {`{"prune": true}`, accepted, append([]string{"delete pods", "delete deployments"}, wholeApp...)}},
		"plan":         {{fmt.Sprintf(release, image, envValue, ""), ok, wholeApp}},
		"changeConfig": {{`{"set": {"KEY": "` + envValue + `"}}`, accepted, wholeApp}},
		"getRelease":   noSuchVersion, "getDiff": noSuchVersion, "getConfig": readPods,
		"scale":   {{`{"app_type": "web", "replicas": 0}`, accepted, []string{"update deployments/scale"}}},
		"restart": {{`{"app_type": "web"}`, accepted, []string{"update deployments"}}},
		"terminate": {
			{`{"app_type": "web"}`, accepted, []string{"delete pods", "delete deployments"}},
			{`{"all": true}`, accepted, []string{"delete pods", "delete deployments", "delete secrets"}},
		},
		"deletePod":     {{"", accepted, []string{"delete pods"}}},
		"cancelJob":     {{"", accepted, []string{"create pods", "create secrets", "update secrets", "delete pods"}}},
		"sendJobInput":  {{"", http.StatusForbidden, []string{"list pods"}}}, // No right will do, since the run is another caller's.
		"attachJob":     {{"", http.StatusForbidden, []string{"list pods"}}},
		"waitForPods":   {{`{"for": "ready"}`, accepted, []string{"list pods"}}},
		"render":        {{workload("render")[1].body, ok, []string{"list pods"}}},
		"listPodEvents": {{"", ok, []string{"list events"}}},
		"getPodLog":     {{"", http.StatusConflict, []string{"get pods/log"}}}, // The pod is on no node.
		"getAppLog":     {{"", ok, []string{"get pods/log"}}},
		"getJobOutput":  {{"", ok, []string{"get pods/log"}}},

		"getStatus": readPods, "listApps": readPods,
		"listReleases": readPods, "listPods": readPods, "getPod": readPods, "listJobs": readPods, "getJob": readPods, "getJobLog": readPods,
		"getHealth": public, "getReadiness": public, "getMetrics": public, "getOpenAPI": public, "getDocs": public, "getDocsFile": public,
		"getPage": public, "getAppPage": public, "getJobsPage": public, "getJobPage": public, "getPageFile": public,
	}
}

// walk is a podsvc under --auth kubernetes, and the service accounts that call it.
type walk struct {
	*rig.App
	envValue string
	// tokens holds every token that was made, by what its account may do.
	tokens map[string]string
}

func TestEveryOperationTakesExactlyItsRights(t *testing.T) {
	app := newApp(t)
	// Deleting the run's pod below would end the run, so that operation has a pod of its own.
	makePod(app, "doomed", app.Stalled("v1"))
	elsewhere := shared.NewApp(t).Name
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--auth", "kubernetes", "--namespaces", app.Name+","+elsewhere, "--log-level", "debug")
	w := &walk{App: app, envValue: rand.Text(), tokens: map[string]string{}}
	calls := callsByOperation(w.Image, w.envValue)
	var all []string
	for _, group := range calls {
		for _, c := range group {
			all = append(all, c.rights...)
		}
	}
	slices.Sort(all)
	all = slices.Compact(all)

	// The routes that name a pod or a job get a run with envs, which no node takes.
	var job client.Job
	stalled := w.Stalled("v1")
	stalled.Name, stalled.Envs = "subject", map[string]string{"KEY": w.envValue}
	_, body := w.send("POST /v1/namespaces/"+w.Name+"/run", string(rig.Must(json.Marshal(stalled))(t)), w.token(w.Name, "podsvc", all))
	if err := json.Unmarshal([]byte(body), &job); err != nil || job.Kind != "run" {
		t.Fatalf("starting a run: %s", body)
	}
	rig.Eventually(t, "podsvc knows the run's pod", func() bool {
		_, pods := w.send("GET /v1/namespaces/"+w.Name+"/pods", "", w.token(w.Name, "podsvc", all))
		return strings.Contains(pods, `"subject"`)
	})

	for _, op := range operations(t) {
		if len(calls[op.id]) == 0 {
			t.Errorf("operation %s has no call in callsByOperation", op.id)
		}
		pod := cmp.Or(map[string]string{"deletePod": "doomed"}[op.id], "subject")
		request := strings.NewReplacer("{app}", w.Name, "{job}", job.ID, "files/{file}", "files/main.js", "{namespace}", w.Name, "{name}", pod, "{version}", "v0", "{id}", job.ID, "{file}", "swagger-ui.css").Replace(op.request)
		for _, c := range calls[op.id] {
			expect := func(who, token string, want int, seesJob bool) {
				t.Helper()
				status, body := w.send(request, c.body, token)
				if status != want || op.id == "listJobs" && strings.Contains(body, job.ID) != seesJob {
					t.Errorf("%s with %s: got %d, want %d: %s", op.id, who, status, want, body)
				}
			}
			if c.rights == nil {
				expect("no token", "", c.status, false)
				continue
			}
			expect("no token", "", http.StatusUnauthorized, false)
			expect("another audience", w.token(w.Name, "vault", all), http.StatusUnauthorized, false)
			expect("the API server's audience", w.token(w.Name, "", all), http.StatusUnauthorized, false)
			expect("rights elsewhere", w.token(elsewhere, "podsvc", all), op.denial(false), false)
			for _, withheld := range c.rights {
				rest := slices.DeleteFunc(slices.Clone(all), func(right string) bool { return right == withheld })
				expect("all but "+withheld, w.token(w.Name, "podsvc", rest), op.denial(withheld != "list pods"), false)
			}
			expect("just its rights", w.token(w.Name, "podsvc", c.rights), c.status, true)
		}
	}

	w.send("GET /v1/jobs/"+job.ID+"/logs?follow=true", "", w.token(w.Name, "podsvc", all)) // It ends with the canceled run.
	w.send("GET /metrics", "", "")
	w.requireNoSecret("the log", w.Log())
	if !strings.Contains(w.Log(), `"caller":"system:serviceaccount:`+w.Name+":") {
		t.Error("the log names no caller")
	}
}

func TestAJobTakesTheRightsToTheSchedulesThatItFinds(t *testing.T) {
	app := newApp(t)
	app.Succeed(app.Release(app.ScheduledApp("v1", "clock")))
	app.Succeed(app.Release(app.ScheduledApp("v2", "clock")))
	app.Podsvc = lab.Serve(t, rig.Name("state"), "--auth", "kubernetes", "--namespaces", app.Name)
	w := &walk{App: app, envValue: rand.Text(), tokens: map[string]string{}}
	others := []string{"create deployments", "update deployments", "delete deployments", "delete pods", "create secrets", "update secrets", "delete secrets"}
	writing, removing := []string{"create cronjobs", "update cronjobs", "delete cronjobs"}, []string{"delete cronjobs"}
	const alwaysRunning = `{"image": "shop:1", "version": "v9", "tags": {"pool": "none"}, "processes": {%q: {}}, "prune": %v}`
	// The first that is accepted holds the app's lock, since no node takes its pod. So all find the same app.
	for _, c := range []struct {
		path, body string
		rights     []string
	}{
		{"releases", fmt.Sprintf(alwaysRunning, "web", false), nil},
		{"releases", fmt.Sprintf(alwaysRunning, "web", true), removing},
		{"releases", fmt.Sprintf(alwaysRunning, "clock", false), removing},
		{"releases", `{"base": "v1"}`, writing},
		{"rollback", `{"to": "v1"}`, writing},
		{"config", `{"set": {"MODE": "new"}}`, writing},
		{"terminate", `{"app_type": "web"}`, nil},
		{"terminate", `{"app_type": "clock"}`, removing},
	} {
		expect := func(want int, rights []string) {
			status, body := w.send("POST /v1/namespaces/"+w.Name+"/"+c.path, c.body, w.token(w.Name, "podsvc", slices.Concat(others, rights)))
			if status != want {
				t.Errorf("%s of %s with %q: got %d, want %d: %s", c.path, c.body, rights, status, want, body)
			}
		}
		for n := range c.rights {
			expect(http.StatusForbidden, slices.Concat(c.rights[:n], c.rights[n+1:]))
		}
		expect(http.StatusAccepted, c.rights)
	}
}

type operation struct{ id, request string }

// operations returns those of the OpenAPI document. The ones that take away what
// the others read come last.
func operations(t *testing.T) (all []operation) {
	for path, item := range rig.Must(openapi3.NewLoader().LoadFromData(api.Document()))(t).Paths.Map() {
		for method, op := range item.Operations() {
			all = append(all, operation{op.OperationID, method + " " + path})
		}
	}
	last := []string{"deletePod", "cancelJob", "terminate"}
	slices.SortFunc(all, func(a, b operation) int {
		return cmp.Or(slices.Index(last, a.id)-slices.Index(last, b.id), strings.Compare(a.id, b.id))
	})
	return all
}

// denial is the status for a caller who lacks a right. Jobs are hidden from one who may not list pods.
func (op operation) denial(listsPods bool) int {
	switch {
	case op.id == "listJobs", op.id == "listApps":
		return http.StatusOK
	case strings.Contains(op.request, "{id}") && !listsPods:
		return http.StatusNotFound
	default:
		return http.StatusForbidden
	}
}

// send makes a request, given as "METHOD /path". Its answer must hold no secret.
func (w *walk) send(request, body, token string) (int, string) {
	w.T.Helper()
	method, path, _ := strings.Cut(request, " ")
	r := rig.Must(http.NewRequestWithContext(w.T.Context(), method, w.URL+path, strings.NewReader(body)))(w.T)
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		w.T.Fatal(err)
	}
	defer response.Body.Close()
	answer := string(rig.Must(io.ReadAll(response.Body))(w.T))
	w.requireNoSecret(request, answer)
	return response.StatusCode, answer
}

func (w *walk) requireNoSecret(where, text string) {
	w.T.Helper()
	if strings.Contains(text, w.envValue) {
		w.T.Errorf("%s shows an env value", where)
	}
	for holder, token := range w.tokens {
		if signature := token[strings.LastIndex(token, ".")+1:]; strings.Contains(text, signature) {
			w.T.Errorf("%s shows the token of %s", where, holder)
		}
	}
}

// token returns one for an account that has just these rights, in one namespace.
// An empty audience is the API server's.
func (w *walk) token(namespace, audience string, rights []string) string {
	key := fmt.Sprint(namespace, rights, audience)
	if token, made := w.tokens[key]; made {
		return token
	}
	w.tokens[key] = w.Token(namespace, audience, rights...)
	return w.tokens[key]
}
