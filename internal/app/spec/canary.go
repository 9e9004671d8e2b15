package spec

// defaultCanaryPods is enough to show a crash, and puts the fewest users at risk.
const defaultCanaryPods = 1

// readCanary reads the canary of a release whose processes and watch have been read.
func readCanary(r Release, top *object, v value) *Canary {
	if v.absent() && !r.hasWatch() {
		return nil
	}
	o := v.object()
	canary := &Canary{Pods: o.get("pods").integer(0, maxReplicas, defaultCanaryPods), Seconds: o.get("seconds").optionalInteger(0, maxWait)}
	o.refuseUnknown()
	processes := top.member("processes").object()
	for _, appType := range r.Types() {
		process := processes.member(appType).object()
		if process.parent = top; !process.get("max_restarts").absent() {
			canary.StateMaxRestarts = append(canary.StateMaxRestarts, appType)
		}
	}
	return canary
}

func (r Release) hasWatch() bool { return r.WatchSeconds == nil || *r.WatchSeconds > 0 }

// HasDefaultCanary reports whether the release has the canary that it would get without the field.
func (r Release) HasDefaultCanary() bool {
	return r.Canary != nil && r.Canary.Pods == defaultCanaryPods && r.Canary.Seconds == nil && r.hasWatch()
}
