package spec

import (
	"math"

	"github.com/podsvc/podsvc/internal/judge"
)

// ReadTerminate reads a request to remove one process type or the whole app.
// An empty body is Invalid: removing everything must be asked for by name.
func ReadTerminate(namespace string, body []byte) (Terminate, error) {
	return read(namespace, orEmptyObject(body), func(o *object) Terminate {
		appType, all := o.get("app_type"), o.get("all")
		t := Terminate{
			Namespace:   namespace,
			AppType:     readAppType(appType, namespace),
			All:         all.boolean(false),
			IgnoreStuck: o.get("ignore_stuck").boolean(false),
			Supersede:   o.get("supersede").boolean(false),
		}
		switch {
		case t.All && !appType.absent():
			all.fail("cannot be combined with app_type; send one of them")
		case !t.All && appType.absent() && !all.failed():
			appType.fail(`is required, unless "all": true asks to remove the whole app`)
		}
		return t
	})
}

// ReadScale reads a request to change a count of pods. By default it ignores a stuck pod,
// but not in a scale to 0, on which people rely to free a volume that only one pod may write to.
func ReadScale(namespace string, body []byte) (Scale, error) {
	return read(namespace, body, func(o *object) Scale {
		s := Scale{
			Namespace:   namespace,
			AppType:     readAppType(o.get("app_type").required(), namespace),
			Replicas:    o.get("replicas").required().integer(0, maxReplicas, 0),
			WaitLimits:  readWaitLimits(o),
			IgnoreStuck: o.get("ignore_stuck").boolean(true),
			Supersede:   o.get("supersede").boolean(false),
		}
		s.FailOnStuck = s.Replicas == 0 && o.get("ignore_stuck").absent()
		return s
	})
}

// ReadRestart reads a request to replace a process type's pods.
func ReadRestart(namespace string, body []byte) (Restart, error) {
	return read(namespace, body, func(o *object) Restart {
		return Restart{
			Namespace:  namespace,
			AppType:    readAppType(o.get("app_type").required(), namespace),
			WaitLimits: readWaitLimits(o),
			Supersede:  o.get("supersede").boolean(false),
		}
	})
}

// ReadWait reads a request to watch pods. Desired defaults to 1 for ready and
// to 0 for terminated. With no labels, every pod of the app counts.
func ReadWait(namespace string, body []byte) (Wait, error) {
	return read(namespace, body, func(o *object) Wait {
		w := Wait{
			Namespace:   namespace,
			Terminated:  oneOf(o.get("for").required(), "ready", "terminated") == "terminated",
			Labels:      readLabels(o.get("labels")),
			Desired:     1,
			WaitLimits:  readWaitLimits(o),
			IgnoreStuck: o.get("ignore_stuck").boolean(false),
		}
		if w.Terminated {
			w.Desired = 0
		}
		w.Desired = o.get("desired").integer(0, maxReplicas, w.Desired)

		timeout, alias := o.get("timeout"), o.member("deploy_timeout")
		if w.Terminated && alias.absent() {
			w.WaitLimits.Timeout = 0
		}
		seconds := timeout.integer(1, maxWait, w.WaitLimits.Timeout)
		if !alias.absent() && !alias.failed() && seconds != w.WaitLimits.Timeout {
			timeout.fail("means the same as deploy_timeout, and differs from it; send one of them")
		}
		w.WaitLimits.Timeout = seconds
		return w
	})
}

const (
	// maxReplicas is the most pods that one request may ask for.
	maxReplicas = 5000
	// maxWait, a day in seconds, bounds each part of a deadline. Their sum times
	// maxReplicas batches then fits a time.Duration.
	maxWait = 24 * 60 * 60
	// maxLifetime, 30 days in seconds, bounds a run and a grace period.
	maxLifetime = 30 * maxWait
)

func readWaitLimits(o *object) judge.WaitLimits {
	limits := judge.DefaultWaitLimits()
	limits.Timeout = o.get("deploy_timeout").integer(1, maxWait, limits.Timeout)
	// The limit is one below the largest int32, so that MaxRestarts+1 does not overflow.
	limits.MaxRestarts = o.get("max_restarts").integer(0, math.MaxInt32-1, limits.MaxRestarts)

	grace := o.get("grace").object()
	limits.Grace = judge.Grace{
		ImagePull:     grace.get("image_pull").integer(0, maxWait, limits.Grace.ImagePull),
		Unschedulable: grace.get("unschedulable").integer(0, maxWait, limits.Grace.Unschedulable),
		Config:        grace.get("config").integer(0, maxWait, limits.Grace.Config),
		Quota:         grace.get("quota").integer(0, maxWait, limits.Grace.Quota),
	}
	grace.refuseUnknown()
	return limits
}
