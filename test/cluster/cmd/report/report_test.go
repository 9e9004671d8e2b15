package main

import (
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	const (
		passes = `{"Action":"output","Package":"p","Test":"TestA","Output":"chatter\n"}
{"Action":"pass","Package":"p","Test":"TestA"}
`
		skips = `{"Action":"output","Package":"p","Test":"TestB","Output":"    b_test.go:9: it needs root\n"}
{"Action":"output","Package":"p","Test":"TestB","Output":"--- SKIP: TestB (0.00s)\n"}
{"Action":"skip","Package":"p","Test":"TestB"}
`
		fails = `{"Action":"output","Package":"p","Test":"TestC","Output":"=== RUN   TestC\n"}
{"Action":"output","Package":"p","Test":"TestC","Output":"got 1, want 2\n"}
{"Action":"fail","Package":"p","Test":"TestC"}
`
		hangs = `{"Action":"output","Package":"p","Test":"TestD","Output":"panic: test timed out\n"}
`
		ok = `{"Action":"output","Package":"p","Output":"ok  \tp\t1s\n"}
{"Action":"pass","Package":"p"}
`
		failed     = `{"Action":"fail","Package":"p"}`
		skipReport = "ok  \tp\t1s\nSKIP\tp TestB\n    b_test.go:9: it needs root\n\n0 passed, 0 failed, 1 skipped\n"
	)
	for _, tc := range []struct {
		name, in, want  string
		strict, wantErr bool
	}{
		{name: "a pass is quiet", in: passes + ok, strict: true, want: "ok  \tp\t1s\n\n1 passed, 0 failed, 0 skipped\n"},
		{name: "a skip is shown", in: skips + ok, want: skipReport},
		{name: "a skip fails in CI", in: skips + ok, strict: true, want: skipReport, wantErr: true},
		{name: "no test files is no skip", in: `{"Action":"skip","Package":"p"}`, strict: true, want: "\n0 passed, 0 failed, 0 skipped\n"},
		{name: "a failure is shown alone", in: passes + fails + failed, want: "got 1, want 2\n\n1 passed, 1 failed, 0 skipped\n", wantErr: true},
		{name: "a time-out is shown", in: hangs + failed, want: "panic: test timed out\n\n0 passed, 0 failed, 0 skipped\n", wantErr: true},
		{
			name: "a build error and plain text are shown", wantErr: true,
			in:   "go: downloading\n" + `{"Action":"build-output","Output":"a.go:1: undefined: x\n"}` + "\n" + failed,
			want: "go: downloading\na.go:1: undefined: x\n\n0 passed, 0 failed, 0 skipped\n",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var out strings.Builder
			err := report(strings.NewReader(tc.in), &out, tc.strict)
			if out.String() != tc.want || (err != nil) != tc.wantErr {
				t.Errorf("printed %q with error %v; want %q, error: %t", out.String(), err, tc.want, tc.wantErr)
			}
		})
	}
}
