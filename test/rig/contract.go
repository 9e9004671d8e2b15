package rig

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/podsvc/podsvc/api"
)

// contract is an HTTP client for which an answer that the OpenAPI document does
// not describe is an error.
type contract struct {
	mu     sync.Mutex
	router routers.Router
}

func newContract() (*contract, error) {
	document, err := openapi3.NewLoader().LoadFromData(api.Document())
	if err != nil {
		return nil, err
	}
	document.Servers = nil
	router, err := legacy.NewRouter(document)
	return &contract{router: router}, err
}

func (c *contract) Do(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	// Text may be a stream, which must reach the test as it comes.
	isJSON, body := strings.Contains(response.Header.Get("Content-Type"), "json"), []byte(nil)
	if isJSON {
		body, err = io.ReadAll(response.Body)
		_ = response.Body.Close()
		if err != nil {
			return nil, err
		}
		response.Body = io.NopCloser(bytes.NewReader(body))
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	route, _, err := c.router.FindRoute(request)
	if err == nil {
		err = openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
			Status:                 response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: !isJSON},
		})
	}
	if err != nil {
		_ = response.Body.Close()
		return nil, fmt.Errorf("%s %s answered %d against the OpenAPI document: %w", request.Method, request.URL.Path, response.StatusCode, err)
	}
	return response, nil
}
