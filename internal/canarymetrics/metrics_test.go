package canarymetrics

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
)

const oneMetric = "\nmetrics: [{name: errors, query: secret_query, max: 1, types: [web]}]"

var web = spec.Workload{Namespace: "shop", AppType: "web"}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answer(w io.Writer, value string) {
	fmt.Fprintf(w, `{"status": "success", "data": {"resultType": "scalar", "result": [1, %q]}}`, value)
}

func TestAProcessGetsItsOwnMetricsAtOnceAndInOrder(t *testing.T) {
	var arrived sync.WaitGroup
	m := load(t, "url: "+serve(t, func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		answer(w, r.FormValue("query"))
	})+`
metrics:
  - {name: traffic, query: 1, max: 2}
  - {name: listed, query: 2, max: 2, types: [web, worker]}
  - {name: web, query: 3, max: 2, types: [web]}`)
	draining := func(w spec.Workload) spec.Workload { w.Drain = 5; return w }
	traffic, listed := judge.Reading{Metric: "traffic", Value: "1"}, judge.Reading{Metric: "listed", Value: "2"}
	for _, c := range []struct {
		process spec.Workload
		want    []judge.Reading
	}{
		{draining(web), []judge.Reading{traffic, listed, {Metric: "web", Value: "3", Breach: "above its max of 2"}}},
		{draining(spec.Workload{AppType: "api"}), []judge.Reading{traffic}},
		{spec.Workload{AppType: "worker"}, []judge.Reading{listed}},
	} {
		arrived.Add(len(c.want))
		if got := m.For(c.process)(t.Context(), []string{"a"}); !slices.Equal(got, c.want) {
			t.Errorf("%s: want %+v, got %+v", c.process.AppType, c.want, got)
		}
	}
	if m.For(spec.Workload{AppType: "clock"}) != nil || (*Metrics)(nil).For(draining(web)) != nil {
		t.Error("a process with no metric has a function")
	}
}

func TestAPrometheusBehindAPrefixAPasswordAndItsOwnCA(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "a/b" || r.URL.Path != "/prom/api/v1/query" || r.FormValue("dedup") != "true" {
			t.Errorf("%s:%s asked for %s", user, password, r.URL)
		}
		answer(w, "0")
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	url := "url: https://me:a%2Fb@" + server.Listener.Addr().String() + "/prom/?dedup=true\n"
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for trust, want := range map[string]judge.Reading{
		fmt.Sprintf("ca: %q", ca):  {Metric: "errors", Value: "0"},
		"ca_file: " + write(t, ca): {Metric: "errors", Value: "0"},
		"":                         {Metric: "errors", Unanswered: "podsvc does not trust Prometheus's certificate"},
	} {
		if got := load(t, url+trust+oneMetric).For(web)(t.Context(), nil); got[0] != want {
			t.Errorf("%.10s: want %+v, got %+v", trust, want, got)
		}
	}
}

func TestTenantsLearnNeitherTheQueryNorTheAddress(t *testing.T) {
	reply := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/login")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	histogram := `{"resultType": "vector", "result": [{"metric": {}, "histogram": [1, {"count": "1", "sum": "9"}]}]}`
	for _, c := range []struct {
		handler http.HandlerFunc
		want    string
	}{
		{reply(401, "secret_query"), "Prometheus answered with HTTP status 401"},
		{reply(302, ""), "Prometheus answered with HTTP status 302"},
		{reply(503, ""), "Prometheus answered with HTTP status 503"},
		{reply(422, `{"status": "error", "errorType": "execution", "error": "secret_query"}`), "Prometheus refused the query"},
		{reply(200, "<html>"), "Prometheus's answer is not a number or a list of series"},
		{reply(200, "{}"), "Prometheus's answer is not a number or a list of series"},
		{reply(200, `{"status": "success", "data": `+histogram+`}`), errNotNumbers.Error()},
		{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "Prometheus cannot be reached"},
		{neverAnswer, "Prometheus did not answer in time"},
	} {
		m := load(t, "url: "+strings.Replace(serve(t, c.handler), "//", "//me:hunter2@", 1)+"?key=hunter2"+oneMetric)
		var told string
		m.OnUnanswered = func(metric string, cause error) { told = fmt.Sprint(metric, ": ", cause) }
		if got := m.For(web)(t.Context(), nil); got[0] != (judge.Reading{Metric: "errors", Unanswered: c.want}) {
			t.Errorf("want %q, got %+v", c.want, got)
		}
		if !strings.HasPrefix(told, "errors: ") || strings.Contains(told, "hunter2") {
			t.Errorf("%s: the operator was told %q", c.want, told)
		}
	}
}

func neverAnswer(_ http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm() // The server sees a client go only once the body has been read.
	<-r.Context().Done()
}

func TestACanceledJobIsNotBlamedOnPrometheus(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	m := load(t, "url: "+serve(t, func(w http.ResponseWriter, r *http.Request) { cancel(); neverAnswer(w, r) })+oneMetric)
	m.OnUnanswered = func(_ string, cause error) { t.Errorf("the operator was told of %v", cause) }
	if got := m.For(web)(ctx, nil); got[0].Unanswered == "" {
		t.Errorf("got %+v", got)
	}
}
