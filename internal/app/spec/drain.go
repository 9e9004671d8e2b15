package spec

const (
	maxDrain = 60 * 60
	// longestDefaultDrain is ample for routers to learn that a pod is stopping.
	longestDefaultDrain = 5
)

// readDrain reads the drain of a workload whose probes, hooks and grace have been read.
func (e endpoint) readDrain(o *object, w *Workload) {
	field := o.get("drain_seconds")
	stated := field.optionalInteger(0, maxDrain)
	switch {
	case e == create || e.ends():
	case stated != nil:
		w.Drain, w.DrainStated = int64(*stated), true
		if w.Drain > 0 && w.PreStop != "" {
			field.fail("cannot be combined with lifecycle_pre_stop, since a container has only one pre-stop hook: " +
				"set it to 0 for that process, and let the script sleep")
		}
	case o.get("routable").boolean(false) || w.Probes.readyOverNetwork():
		w.Drain = w.defaultDrain()
	}
}

// defaultDrain is that of a process which takes traffic. A short grace asks for a quick stop, and so gets less.
func (c Content) defaultDrain() int64 {
	if c.PreStop != "" {
		return 0
	}
	return min(longestDefaultDrain, c.TerminationGrace/6)
}

func (p Probes) readyOverNetwork() bool { return p.Readiness != nil && p.Readiness.Exec == nil }

// TakesTraffic reports whether a process drains, or has a readiness probe over the network.
func (w Workload) TakesTraffic() bool { return w.Drain > 0 || w.Probes.readyOverNetwork() }

// AcceptsDrain reports whether pods that drain for so many seconds are what was asked for. A request that states
// no drain accepts both none and the default, since an earlier podsvc wrote no drain, and did not store what is routable.
func (c Content) AcceptsDrain(seconds int64) bool {
	return seconds == c.Drain || !c.DrainStated && (seconds == 0 || seconds == c.defaultDrain())
}

// WithoutDefaultDrain returns the workload with a drain only if its request states one.
func (w Workload) WithoutDefaultDrain() Workload {
	if !w.DrainStated {
		w.Drain = 0
	}
	return w
}
