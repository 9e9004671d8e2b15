package display

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/mattn/go-runewidth"

	"github.com/podsvc/podsvc/client"
)

// onTerminal returns the bytes that draw sends to a pseudo-terminal of that size.
func onTerminal(t *testing.T, columns, rows uint16, env map[string]string, draw func(*Screen)) string {
	t.Helper()
	emulator, terminal, err := pty.Open()
	if err == nil {
		err = pty.Setsize(terminal, &pty.Winsize{Cols: columns, Rows: rows})
	}
	if err != nil {
		t.Fatal(err)
	}
	defer emulator.Close()
	go func() {
		defer terminal.Close()
		draw(NewScreen(terminal, func(name string) string { return env[name] }))
	}()
	sent, _ := io.ReadAll(emulator) // Linux reports the close as an error.
	return string(sent)
}

var sequence = regexp.MustCompile(`^\x1b\[([0-9;]*)([AJm])`)

// play returns the lines that a terminal has in the end, those that have scrolled away included.
func play(t *testing.T, sent string, columns, rows int) string {
	t.Helper()
	lines, at := []string{""}, 0
	for sent != "" {
		if found := sequence.FindStringSubmatch(sent); found != nil {
			up, _ := strconv.Atoi(found[1])
			switch sent = sent[len(found[0]):]; found[2] {
			case "A":
				at -= min(up, rows-1)
			case "J":
				lines = append(lines[:at], "")
			}
			continue
		}
		r := []rune(sent)[0]
		switch sent = sent[len(string(r)):]; {
		case r == '\r':
		case r == '\n':
			lines, at = append(lines, ""), at+1
		case steersTerminal(r):
			t.Fatalf("the terminal was sent %q", r)
		case runewidth.StringWidth(lines[at]+string(r)) > columns:
			lines, at = append(lines, string(r)), at+1
		default:
			lines[at] += string(r)
		}
	}
	return strings.Join(lines, "\n")
}

// failingRelease shows a release, with as many further process types, from its start to its verdict.
func failingRelease(further int) func(*Screen) {
	return func(s *Screen) {
		began := time.Now().Add(-time.Minute)
		step := func(name string, status client.StepStatus, ready, desired int) client.Step {
			return client.Step{
				Name: name, Status: status, Stage: "starting", Progress: client.Progress{Ready: ready, Desired: desired},
				StartedAt: began, FinishedAt: began.Add(12 * time.Second),
			}
		}
		job := client.Job{ID: "j1", Kind: "release", Namespace: "shop", Version: "v2", Status: "running", CreatedAt: began}
		job.Steps = []client.Step{step("check", "succeeded", 0, 0)}
		for i := range further {
			job.Steps = append(job.Steps, step(fmt.Sprint("rollout:t", i), "succeeded", 1, 1))
		}
		job.Steps = append(job.Steps, step("rollout:a-long-named-worker", "running", 1, 2), client.Step{Name: "watch", Status: "skipped"})
		job.Progress.BlockedBy = &client.Blocker{Reason: "CrashLoop", Message: strings.Repeat("很长的 message\n", 30)}
		progress, output := s.Progress(job, false), s.Lines("| ")
		for range 3 {
			progress.Update(job, client.JobLog{})
		}
		fmt.Fprint(output, "\x1b[32mmigrated\x1b[0m\r\n")
		job.Status, job.FinishedAt, job.Steps[further+1].Status = "failed", began.Add(14*time.Second), "failed"
		job.Error = &client.Failure{Reason: "CrashLoop", Message: "container shop-worker exited with code 3, 3 times", LogTail: "\x1b[2Jno\u009b db\n"}
		progress.Update(job, client.JobLog{})
		progress.Close()
		s.Verdict(job, true)
	}
}

func TestStepsAreRedrawnInPlace(t *testing.T) {
	for columns, want := range map[uint16]string{
		100: `release shop v2  job j1
| migrated
  check                        ████████████████████████  succeeded       12s
  rollout:a-long-named-worker  ████████████░░░░░░░░░░░░  failed     1/2  12s
  watch                        ░░░░░░░░░░░░░░░░░░░░░░░░  skipped
release shop v2 failed after 14s

CrashLoop
  cause  container shop-worker exited with code 3, 3 times
  log    \x1b[2Jno\u009b db
`,
		40: `release shop v2  job j1
| migrated
  check           ████  succeeded
  rollout:a-lon…  ██░░  failed     1/2
  watch           ░░░░  skipped
release shop v2 failed after 14s

CrashLoop
  cause  container shop-worker exited
         with code 3, 3 times
  log    \x1b[2Jno\u009b db
`} {
		sent := onTerminal(t, columns, 24, map[string]string{"LANG": "C.UTF-8"}, failingRelease(0))
		if got := play(t, sent, int(columns), 24); got != want {
			t.Errorf("%d columns:\n%s", columns, got)
		}
	}
}

func TestMoreStepsThanRowsLeaveTheTellingOnes(t *testing.T) {
	got := play(t, onTerminal(t, 80, 10, nil, failingRelease(30)), 80, 10)
	if strings.Count(got, "check") != 1 || !strings.Contains(got, "  failed ") || !strings.Contains(got, "and 27 more steps") || strings.Contains(got, "█") {
		t.Errorf("the terminal shows:\n%s", got)
	}
}

func TestColourAndRedrawingCanBeTurnedOff(t *testing.T) {
	colour := regexp.MustCompile(`\x1b\[[0-9;]*m`)
	if !colour.MatchString(onTerminal(t, 80, 24, nil, failingRelease(0))) {
		t.Error("there is no colour by default")
	}
	if sent := onTerminal(t, 80, 24, map[string]string{"NO_COLOR": "1"}, failingRelease(0)); colour.MatchString(sent) || !strings.Contains(sent, "\x1b[J") {
		t.Errorf("with NO_COLOR: %q", sent)
	}
	if sent := onTerminal(t, 80, 24, map[string]string{"TERM": "dumb"}, failingRelease(0)); strings.Contains(sent, "\x1b") {
		t.Errorf("on a dumb terminal: %q", sent)
	}
}

func TestJSONHoldsNoControlCharacter(t *testing.T) {
	var out strings.Builder
	if err := JSON(&out, "\x1b\x7f\u009b\u202e<é", ""); err != nil || out.String() != `"\u001b\u007f\u009b\u202e<é"`+"\n" {
		t.Errorf("got %s, %v", &out, err)
	}
}

func TestTheHeadingGainsAVersionThatIsChosenLater(t *testing.T) {
	got := play(t, onTerminal(t, 80, 24, nil, func(s *Screen) {
		job := client.Job{ID: "j1", Kind: "config", Namespace: "shop", Status: "queued", Steps: []client.Step{{Name: "check"}}, Meta: client.Meta{"by": "ann"}}
		progress := s.Progress(job, false)
		progress.Update(job, client.JobLog{})
		job.Version, job.Status, job.Steps = "v4", "running", append(job.Steps, client.Step{Name: "watch"})
		progress.Update(job, client.JobLog{})
		fmt.Fprintln(s.Lines("| "), "it works")
		progress.Update(job, client.JobLog{})
	}), 80, 24)
	if !strings.HasPrefix(got, "config shop v4  job j1\n  by=ann\n| it works\n  check") || strings.Count(got, "j1") != 1 || !strings.Contains(got, "watch") {
		t.Errorf("the terminal shows:\n%s", got)
	}
}
