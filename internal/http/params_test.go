package httpapi

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestEveryInvalidParameterIsNamed(t *testing.T) {
	f := newFixture(t)
	for target, fields := range map[string][]string{
		"/v1/jobs?status=done&limit=501&cursor=x":             {"status", "limit", "cursor"},
		"/v1/jobs?limit=-1&kind=a&kind=b":                     {"kind", "limit"},
		"/v1/jobs?kind=%zz":                                   {"query"},
		jobPath + "?wait=1.5":                                 {"wait"},
		jobPath + "/logs?after=last":                          {"after"},
		shop + "/pods?selector=a+in&app_type=a/b&raw=perhaps": {"selector", "app_type", "raw"},
		shop + "/pods/No_Pod?raw":                             {"name", "raw"},
		podPath + "/logs?tail=-1&since=yesterday&follow=2":    {"follow", "tail", "since"},
	} {
		f.get(target).invalid(fields...)
	}
}

func TestUnknownParameterNamesTheNearest(t *testing.T) {
	f := newFixture(t)
	for name, want := range map[string]string{
		"folow": "follow", "Previous": "previous", "tailLines": "tail", "sinceSeconds": "since", "timestamp": "timestamps",
	} {
		contains(t, f.get(podPath+"/logs?"+name+"=1").invalid(name).Detail, `"`+want+`"`)
	}
}

func TestAnswerToManyUnknownParametersIsBounded(t *testing.T) {
	var query strings.Builder
	for i := range 100 {
		fmt.Fprintf(&query, "p%d%s=1&", i, strings.Repeat("x", 1000))
	}
	problem := newFixture(t).get("/v1/jobs?" + query.String()).problem(http.StatusUnprocessableEntity)
	equal(t, "errors, and the length of one", []int{len(problem.Errors), len(problem.Errors[0].Field)}, []int{maxUnknown, maxQuoted})
}
