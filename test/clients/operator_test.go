//go:build clients

package clients

import (
	"io"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/test/rig"
)

func TestAnOperatorScalesRestartsAndRemovesAWholeApp(t *testing.T) {
	app := realApp(t)
	verb(app, "config", "set", "KEY=1").exits(0)
	verb(app, "release", "-f", "-").reading(releaseFile(app, rig.Idle)).exits(0)
	verb(app, "scale", "web=2", "worker=0", "--meta", "by=ann").exits(0, "web succeeded", "worker succeeded", "by=ann")
	verb(app, "restart", "--supersede").exits(0, "web succeeded", "worker succeeded")
	if pods := verb(app, "pods").exits(0).out.String(); strings.Count(pods, " up ") != 2 {
		t.Errorf("the pods are:\n%s", pods)
	}
	verb(app, "logs", "--previous").exits(0, "no pod has restarted")
	verb(app, "logs", "--previous", "-f").exits(2, "previous")
	id := strings.TrimSpace(verb(app, "run", "--detach", "--", "sh", "-c", "echo detached; sleep 1").exits(0).out.String())
	verb(app, "job", id[len(id)-8:]).exits(0, "| detached")

	verb(app, "terminate", "worker").exits(0)
	terminateAll := func(answer string) *call {
		c := verb(app, "terminate", "--all")
		keyboard := c.onTerminal()
		c.out.await(t, "its config.\r\nGo on? [y/N]")
		_, _ = io.WriteString(keyboard, answer)
		return c
	}
	terminateAll("\r").exits(1)
	terminateAll("\x03").exits(130)
	verb(app, "config").exits(0, "KEY")
	terminateAll("y\r").exits(0)
	verb(app, "config").exits(0, "no variables")
	verb(app, "pods").exits(0, "no such pods")
}

func TestTheLogOfARunThatHasEndedCanBeRead(t *testing.T) {
	app := realApp(t)
	web := app.Script("[ -e /dev/shm/ran ] || { touch /dev/shm/ran; echo first run; exit 3; }; echo second run; " + rig.Idle)
	web.MaxRestarts = new(int32(3))
	app.Succeed(app.Deploy(web))
	verb(app, "pods").exits(0, "last exit code 3")
	if log := verb(app, "logs", "--previous").exits(0, " first run\n").out.String(); strings.Contains(log, "second") {
		t.Errorf("the previous log is %q", log)
	}
}
