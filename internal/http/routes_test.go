package httpapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/podsvc/podsvc/internal/jobs"
)

func allRoutes() []route { return new(server).routes() }

// example makes the contract's example of a request to rt, with every query
// parameter that it documents.
func (f *fixture) example(rt route, namespace string) *http.Request {
	f.t.Helper()
	operation := f.document.Paths.Value(rt.pattern).GetOperation(rt.method)
	query := url.Values{}
	for _, ref := range operation.Parameters {
		if p := ref.Value; p.In == openapi3.ParameterInQuery {
			value := p.Example
			if value == nil {
				value = cmp.Or[any](p.Schema.Value.Default, "")
			}
			values, isList := value.([]any)
			if !isList {
				values = []any{value}
			}
			query[p.Name] = convertAll(values, func(v any) string { return fmt.Sprint(v) })
		}
	}
	var body []byte
	if operation.RequestBody != nil {
		content := operation.RequestBody.Value.Content
		media := cmp.Or(content.Get("application/json"), content.Get("application/octet-stream"))
		example := media.Example
		if example == nil {
			example = media.Examples[slices.Min(slices.Collect(maps.Keys(media.Examples)))].Value.Value
		}
		var err error
		if body, err = json.Marshal(example); err != nil {
			f.t.Fatal(err)
		}
	}
	f.jobs.job.Status = jobs.Succeeded // The examples ask to wait.
	path := strings.NewReplacer("{app}", namespace, "{job}", jobID, "files/{file}", "files/main.js", "{namespace}", namespace, "{name}", podName, "{version}", "v7", "{id}", jobID, "{file}", "swagger-ui.css").Replace(rt.pattern)
	if rt.status == http.StatusSwitchingProtocols {
		return f.request(rt.method, path+"?"+query.Encode(), "", handshake()...)
	}
	return f.request(rt.method, path+"?"+query.Encode(), string(body))
}

func TestContractIsValid(t *testing.T) {
	if err := newFixture(t).document.Validate(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestRoutesAreThoseOfTheContract(t *testing.T) {
	var documented []string
	for path, item := range newFixture(t).document.Paths.Map() {
		for method := range item.Operations() {
			documented = append(documented, method+" "+path)
		}
	}
	served := convertAll(allRoutes(), func(rt route) string { return rt.method + " " + rt.pattern })
	slices.Sort(documented)
	slices.Sort(served)
	equal(t, "routes", served, documented)
}

func TestContractsExamplesAreAccepted(t *testing.T) {
	f := newFixture(t)
	f.jobs.job.Kind, f.jobs.job.CreatedBy = "run", "anonymous"
	for _, rt := range allRoutes() {
		f.do(f.example(rt, "shop")).status(rt.status).header("X-Content-Type-Options", "nosniff")
	}
}

func TestEveryDocumentedFieldIsKnown(t *testing.T) {
	f := newFixture(t)
	for _, tt := range []struct{ schema, path, least string }{
		{"Workload", "/deploy", release},
		{"Scaling", "/scale", `{"app_type": "web", "replicas": 1}`},
		{"Restart", "/restart", `{"app_type": "web"}`},
		{"PodWait", "/wait", `{"for": "ready"}`},
		{"Termination", "/terminate", `{"all": true}`},
	} {
		// null stands for absent, so all that can be wrong with a field is its name.
		body := map[string]any{}
		for name := range f.document.Components.Schemas[tt.schema].Value.Properties {
			body[name] = nil
		}
		if err := json.Unmarshal([]byte(tt.least), &body); err != nil {
			t.Fatal(err)
		}
		text, err := json.Marshal(body)
		if err != nil {
			t.Fatal(err)
		}
		f.post(shop+tt.path, string(text)).status(http.StatusAccepted)
	}
}

func TestEveryRouteRefusesAnUnknownParameter(t *testing.T) {
	f := newFixture(t)
	for _, rt := range allRoutes() {
		if strings.HasPrefix(rt.pattern, "/v1/") {
			r := f.example(rt, "shop")
			r.URL.RawQuery += "&colour=red"
			f.do(r).invalid("colour")
		}
	}
	equal(t, "jobs started", len(f.jobs.submitted), 0)
}

func TestOnlyWhatNeedsNoCacheWorksBeforeReady(t *testing.T) {
	f := newFixture(t)
	f.ready = false
	for _, rt := range allRoutes() {
		got := f.do(f.example(rt, "shop"))
		switch rt.pattern {
		case "/healthz", "/metrics", "/openapi.yaml", "/docs", "/docs/{file}", "/ui", "/ui/apps/{app}", "/ui/jobs", "/ui/jobs/{job}", "/ui/files/{file}", "/v1/namespaces/{namespace}/render":
			got.status(http.StatusOK)
		default:
			got.header("Retry-After", "5").problem(http.StatusServiceUnavailable)
		}
	}
	equal(t, "jobs started", len(f.jobs.submitted), 0)
}

func TestUnmatchedRequestsGetProblems(t *testing.T) {
	f := newFixture(t)
	for _, path := range []string{"/", "/v2/jobs", shop + "/pods/", "/v1/namespaces/shop/pods/a/b"} {
		contains(t, f.get(path).problem(http.StatusNotFound).Detail, "/openapi.yaml")
	}
	f.get(shop+"/deploy").header("Allow", "POST").problem(http.StatusMethodNotAllowed)
	f.post(podPath, "").header("Allow", "DELETE, GET").problem(http.StatusMethodNotAllowed)
	f.do(f.request("BREW", shop+"/pods", "")).header("Allow", "GET, POST").problem(http.StatusMethodNotAllowed)
	f.do(f.request("BREW", "/coffee", "")).problem(http.StatusNotFound)
}
