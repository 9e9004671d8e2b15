package httpapi

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"
	"go.uber.org/zap"
)

func TestRequestIDIsKeptOnlyIfPlain(t *testing.T) {
	f := newFixture(t)
	f.get("/healthz", "X-Request-Id", "web-1.Req_7").header("X-Request-Id", "web-1.Req_7")
	for _, id := range []string{"", "two words", "a\r\nSet-Cookie: b", "<b>", "é", strings.Repeat("a", 65)} {
		if err := uuid.Validate(f.get("/healthz", "X-Request-Id", id).Header().Get("X-Request-Id")); err != nil {
			t.Errorf("%q was not replaced: %v", id, err)
		}
	}
}

func TestLogLineNamesTheRequestAndItsJob(t *testing.T) {
	f := newFixture(t)
	f.post(shop+"/deploy?wait=0", `{"envs": {"KEY": "secret"}, `+release[1:], "X-Request-Id", "r1")
	fields := f.lastLog().ContextMap()
	delete(fields, "took")
	equal(t, "fields", fields, map[string]any{
		"request_id": "r1", "caller": "anonymous", "job_id": jobID, "method": "POST", "path": shop + "/deploy", "status": int64(202),
	})

	f.get("/a%0Aforged%1B")
	equal(t, "path", f.lastLog().ContextMap()["path"], "/a%0Aforged%1B")
	f.get("/readyz")
	equal(t, "a probe's level", f.lastLog().Level, zap.DebugLevel)
}

func TestMetricsHoldPatternsAndNoPaths(t *testing.T) {
	f := newFixture(t)
	f.get(podPath)
	f.get("/shop")
	text := f.get("/metrics").Body.String()
	contains(t, text, `podsvc_http_requests_total{code="200",method="GET",route="/v1/namespaces/{namespace}/pods/{name}"} 1`)
	contains(t, text, `podsvc_http_requests_total{code="202",method="POST",route="/v1/namespaces/{namespace}/deploy"} 0`)
	contains(t, text, `podsvc_http_requests_total{code="404",method="GET",route="unmatched"} 1`)
	if strings.Contains(text, "shop") {
		t.Error("a label holds a path")
	}
}

func TestPanicIsAProblem(t *testing.T) {
	f := newFixture(t)
	f.cluster.log = func(context.Context) io.ReadCloser { panic("a bug") }
	f.get(podPath + "/logs").problem(http.StatusInternalServerError)
	fields := f.lastLog().ContextMap()
	equal(t, "logged error", fields["error"], "panic: a bug")
	contains(t, fmt.Sprint(fields["stack"]), "getPodLog")
}

type panickyReader struct{}

func (panickyReader) Read([]byte) (int, error) { panic("a bug") }

func TestPanicMidwayBreaksTheConnection(t *testing.T) {
	f := newFixture(t)
	f.cluster.log = func(context.Context) io.ReadCloser { return io.NopCloser(panickyReader{}) }
	_, c := f.serve()
	_, err := c.GetPodLogWithResponse(t.Context(), "shop", podName, nil)
	equal(t, "error", err, io.ErrUnexpectedEOF)
	equal(t, "level", f.lastLog().Level, zap.ErrorLevel)
}
