//go:build clients

package clients

import (
	"os"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/rig"
)

func script(app *rig.App, text string, flags ...string) *call {
	return verb(app, "run", append(flags, "--image", app.Image, "--", "sh", "-c", text)...)
}

func TestARunReadsAPipeOrAFile(t *testing.T) {
	app := realApp(t)
	const count = "wc -l; sleep 1"
	idle, neverWritten, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer idle.Close()
	defer neverWritten.Close()
	fromFile, besideIdlePipe := script(app, count), script(app, "echo 9; sleep 1")
	fromFile.Stdin, besideIdlePipe.Stdin = rig.Must(os.Open(file(t, "rows", "a\nb\nc\n")))(t), idle
	for run, want := range map[*call]string{
		fromFile.started(): "3\n", besideIdlePipe.started(): "9\n",
		script(app, count, "--idempotency-key", "rows").reading(strings.Repeat("row\n", 100_000)).started(): "100000\n",
		script(app, count, "--no-input").reading("row\n").started():                                         "0\n",
		script(app, "echo $A; "+count, "--env-file", "-").reading("A=b\n").started():                        "b\n0\n",
	} {
		if run.exits(0); run.out.String() != want {
			t.Errorf("%q printed %q", run.Args, &run.out)
		}
	}
	script(app, count, "--idempotency-key", "rows").exits(0, "100000\n")
	script(app, count, "--idempotency-key", "rows").reading("other\n").exits(0, "100000\n")
}

func TestARunFailsIfItsOutputIsNotWrittenWhole(t *testing.T) {
	app := realApp(t)
	const dump = "sleep 3; seq 1 1500 | xargs printf '%0999d\\n'; sleep 3"
	if run := script(app, dump, "--idempotency-key", "dump").exits(0); len(run.out.String()) != 1_500_000 {
		t.Errorf("%d bytes were written", len(run.out.String()))
	}
	script(app, dump, "--idempotency-key", "dump").exits(1, "output is incomplete")
	script(app, dump, "--idempotency-key", "dump", "-o", "json").exits(1, `"output": null`, "output is incomplete")
	script(app, `printf '\377'; sleep 1`, "-o", "json").exits(1, "not UTF-8")

	reader, closed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer closed.Close()
	_ = reader.Close()
	for _, format := range []string{"json", "text"} {
		run := script(app, "echo row; sleep 1", "--idempotency-key", "row", "-o", format)
		run.Stdout = closed
		run.exits(1, "broken pipe")
	}
}
