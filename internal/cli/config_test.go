package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/podsvc/podsvc/test/clients/fake"
)

func TestAValueOnStandardInputLosesOnlyItsLastLineEnd(t *testing.T) {
	for input, want := range map[string]string{
		"a b\n": "a b", "a": "a", " a\n\n": ` a\n`, "a\r\nb\r\n": `a\r\nb`, "\uFEFFa\r\n": "a", "\xff\xfea\x00\r\x00\n\x00": "a",
	} {
		got := world{stdin: strings.NewReader(input)}.run(t, "config set -n shop KEY")
		if got.code != 0 || got.requests[0] != `POST /v1/namespaces/shop/config {"set":{"KEY":"`+want+`"}}` {
			t.Errorf("%q: %s", input, got)
		}
	}
}

func TestAWrongChangeOfConfigIsRefusedWithoutItsValue(t *testing.T) {
	for _, c := range []struct{ line, input, want string }{
		{"set", "", "name what to set"},
		{"set KEY hunter2", "", "argument 1 is not NAME=value"},
		{"set KEY=my hunter2", "", "argument 2 is not NAME=value"},
		{"set =hunter2", "", "must be NAME=value"},
		{"set KEY=hunter2 KEY=hunter3", "", "gives KEY two values"},
		{"set KEY=hunter2\xff", "", "KEY is not UTF-8"},
		{"set KEY", "hunter2\xff", "KEY is not UTF-8"},
		{"set KEY", "\n", "for an empty one, write KEY="},
		{"set KEY", strings.Repeat("hunter2", 1<<18), "stdin is over 1 MiB"},
		{"set KEY --env-file -", "hunter2", "cannot hold both"},
		{"set --env-file -", "hunter2", "stdin:1: this line is not NAME=value"},
		{"unset KEY=hunter2", "", "takes only names"},
		{"KEY=hunter2", "", `"podsvc config set"`},
	} {
		got := world{stdin: strings.NewReader(c.input)}.run(t, "config -n shop "+c.line)
		if got.code != exitWrongCall || len(got.requests) > 0 || !strings.Contains(got.stderr.String(), c.want) || strings.Contains(got.String(), "hunter") {
			t.Errorf("%s: %s", c.line, got)
		}
	}
}

func TestTheConfigIsListedByNameAndSource(t *testing.T) {
	w := answering("GET /v1/namespaces/shop/config", fake.JSON(`{"items": [{"name": "KEY", "source": "config"}, {"name": "PORT", "source": "release"}]}`))
	for line, want := range map[string]string{
		"config -n shop": "NAME  SOURCE\nKEY   config\nPORT  release\n", "config -n shop -o json": `"source": "release"`, "__complete config unset -n shop K": "KEY\n",
	} {
		if got := w.run(t, line); got.code != 0 || !strings.Contains(got.stdout.String(), want) {
			t.Errorf("%s: %s", line, got)
		}
	}
}

func TestAnUnseenLineCanBeEditedAndIsNeverCut(t *testing.T) {
	long := strings.Repeat("x", 10_000)
	for keys, want := range map[string]string{"abé\x7f\x7fc\r": "ac", "\x7fwrong\x15right\n": "right", "a\x04": "a", long + "\r": long} {
		if got, err := readRawLine(iotest.OneByteReader(strings.NewReader(keys))); got != want || err != nil {
			t.Errorf("%q gives %q, %v", keys, got, err)
		}
	}
	for keys, want := range map[string]error{"a\x03": context.Canceled, "a": io.EOF} {
		if _, err := readRawLine(strings.NewReader(keys)); !errors.Is(err, want) {
			t.Errorf("%q gives %v", keys, err)
		}
	}
	if _, err := readRawLine(strings.NewReader("first\rsecond\r")); err == nil || !strings.Contains(err.Error(), "several lines") {
		t.Errorf("a paste gives %v", err)
	}
}
