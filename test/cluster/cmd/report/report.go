package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// shallowClone is in the one reason to skip that CI accepts, since how much history it fetches is not up to the project.
const shallowClone = "this clone lacks commit"

// event is a line of "go test -json". Test is empty for the package itself.
type event struct{ Action, Package, Test, Output string }

type summary struct {
	out                 io.Writer
	held                map[string][]event // by package, the output of what has not passed
	passed, failedCount int
	failedPackages      []string
	skipped             []string
}

// report returns an error if a package failed, or if strict and a test was skipped.
func report(in io.Reader, out io.Writer, strict bool) error {
	s := summary{out: out, held: map[string][]event{}}
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadBytes('\n')
		var e event
		if json.Unmarshal(line, &e) == nil {
			s.add(e)
		} else {
			fmt.Fprintf(out, "%s", line)
		}
		if errors.Is(err, io.EOF) {
			return s.finish(strict)
		}
		if err != nil {
			return err
		}
	}
}

func (s *summary) add(e event) {
	switch {
	case e.Action == "build-output":
		fmt.Fprint(s.out, e.Output)
	case e.Action == "output":
		if !strings.HasPrefix(e.Output, "=== ") {
			s.held[e.Package] = append(s.held[e.Package], e)
		}
	case e.Action != "pass" && e.Action != "fail" && e.Action != "skip":
	case e.Test == "":
		s.endPackage(e)
	case e.Action == "pass":
		s.passed++
		s.take(e)
	case e.Action == "skip":
		s.skipped = append(s.skipped, e.Package+" "+e.Test+"\n"+s.take(e))
	default:
		s.failedCount++
	}
}

// take removes a test's output from what is held, and returns it less its verdict.
func (s *summary) take(test event) string {
	var output strings.Builder
	s.held[test.Package] = slices.DeleteFunc(s.held[test.Package], func(e event) bool {
		if e.Test == test.Test && !strings.HasPrefix(strings.TrimSpace(e.Output), "--- ") {
			output.WriteString(e.Output)
		}
		return e.Test == test.Test
	})
	return output.String()
}

// endPackage prints all that is held of a failed package, which includes the
// output of a test that a panic or a time-out left with no verdict.
func (s *summary) endPackage(end event) {
	for _, e := range s.held[end.Package] {
		if end.Action == "fail" || strings.HasPrefix(e.Output, "ok  \t") {
			fmt.Fprint(s.out, e.Output)
		}
	}
	delete(s.held, end.Package)
	if end.Action == "fail" {
		s.failedPackages = append(s.failedPackages, end.Package)
	}
}

func (s *summary) finish(strict bool) error {
	for _, test := range s.skipped {
		fmt.Fprint(s.out, "SKIP\t", test)
	}
	fmt.Fprintf(s.out, "\n%d passed, %d failed, %d skipped\n", s.passed, s.failedCount, len(s.skipped))
	switch {
	case len(s.failedPackages) > 0:
		return errors.New(strings.Join(s.failedPackages, ", "))
	case strict && slices.ContainsFunc(s.skipped, func(output string) bool { return !strings.Contains(output, shallowClone) }):
		return errors.New("under CI=true no test may be skipped")
	}
	return nil
}
