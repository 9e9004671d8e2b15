package spec

const (
	// consoleRunTimeout is a day's work. A console that is left behind ends long before that.
	consoleRunTimeout = 8 * 60 * 60
	// consoleTerminationGrace is short, because an interactive shell ignores SIGTERM.
	consoleTerminationGrace = 5
)

// readConsole reads the field tty, and gives a console its own defaults in place of a run's.
func (e endpoint) readConsole(o *object, w *Workload) {
	tty := o.get("tty")
	if w.TTY = tty.boolean(false); !w.TTY {
		return
	}
	if e != run {
		tty.fail("is only for a run")
	} else if len(w.Command) == 0 {
		tty.fail(`needs "command", such as ["bash"]: a console cannot run the image's entrypoint`)
	}
	w.Stdin = false // Its input comes from the terminal.
	if o.get("run_timeout").absent() {
		w.RunTimeout = consoleRunTimeout
	}
	if o.get("pod_termination_grace_period_seconds").absent() && o.get("pod_termination_grace_period_each").forAppType(w.AppType).absent() {
		w.TerminationGrace = consoleTerminationGrace
	}
}
