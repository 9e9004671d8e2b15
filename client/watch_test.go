package client

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

// streams is a script of streams, which notes where each request resumes.
type streams struct {
	script
	resumed []string
}

func (s *streams) Do(request *http.Request) (*http.Response, error) {
	s.resumed = append(s.resumed, request.Header.Get("Last-Event-ID"))
	response, err := s.script.Do(request)
	if err == nil {
		response.Header.Set("Content-Type", "text/event-stream")
		// The connection stays open and silent, as a dead one does.
		silent, writer := io.Pipe()
		if response.StatusCode == http.StatusOK {
			response.Body = io.NopCloser(io.MultiReader(response.Body, silent))
		}
		go func() { <-request.Context().Done(); _ = writer.CloseWithError(request.Context().Err()) }()
	}
	return response, err
}

func TestWatchingResumesAfterTheLastWholeEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &streams{script: script{
			{200, "id: 3\n\n"}, {}, {503, "{}"},
			{200, "event: job\nid: 4\ndata: {\"id\": \"a\"}\n\nevent: job\nid: 5\ndata: {\"id\": \"cut"},
			{200, "event: job\r\nid: 5\r\ndata: {\"id\": \"b\"}\r\n\r\n"}, {403, `{"status": 403, "detail": "no more"}`},
		}}
		c, _ := NewClientWithResponses("http://127.0.0.1", WithHTTPClient(server))
		var seen []string
		for job, err := range c.WatchJobs(t.Context(), nil) {
			if problem, refused := errors.AsType[*Problem](err); refused {
				seen = append(seen, problem.Detail)
			} else {
				seen = append(seen, job.ID)
			}
		}
		if !slices.Equal(seen, []string{"a", "b", "no more"}) || strings.Join(server.resumed, ",") != ",3,3,3,4,5" {
			t.Errorf("it yields %q, and resumes at %q", seen, server.resumed)
		}
	})
}
