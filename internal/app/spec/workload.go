package spec

import (
	"cmp"
	"math"
	"strings"

	"github.com/agnivade/levenshtein"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

const (
	defaultTerminationGrace = 30
	// DefaultRunTimeout is how many seconds a command may take.
	DefaultRunTimeout = 1200
)

// endpoint is one of the four calls that share the fields of a Workload, or a scheduled process of a release.
type endpoint int

const (
	deploy endpoint = iota
	create
	run
	render
	scheduled
)

// ends reports whether the pod is there to run a command to its end.
func (e endpoint) ends() bool { return e == run || e == scheduled }

// reader reads the Workload of one endpoint.
type reader struct {
	endpoint
	allowed Allowed
}

// ReadDeploy reads a deploy. Name is always empty and RestartPolicy is Always.
// Like every reader here, it fails with Malformed or Invalid, and with nothing else.
func (a Allowed) ReadDeploy(namespace string, body []byte) (Workload, error) {
	return reader{deploy, a}.read(namespace, body)
}

// ReadCreate reads a request for one bare pod. Name is required and Replicas is nil.
func (a Allowed) ReadCreate(namespace string, body []byte) (Workload, error) {
	return reader{create, a}.read(namespace, body)
}

// ReadRun reads a one-off command. AppType defaults to "run", RestartPolicy is
// Never, and there are no probes: the app's health check must neither kill the
// command nor hold it up.
func (a Allowed) ReadRun(namespace string, body []byte) (Workload, error) {
	return reader{run, a}.read(namespace, body)
}

// ReadRender reads a request that is shown both as a pod and as a Deployment.
func (a Allowed) ReadRender(namespace string, body []byte) (Workload, error) {
	return reader{render, a}.read(namespace, body)
}

func (r reader) read(namespace string, body []byte) (Workload, error) {
	return read(namespace, body, func(o *object) Workload {
		w := r.readFields(o, Workload{Namespace: namespace})
		w.SharedEnvKeys = readSharedEnvKeys(o, w.Envs)
		w.NoWatch = r.endpoint == deploy && w.WatchSeconds == 0 && !o.get("watch_seconds").absent()
		stdin := o.get("stdin")
		if w.Stdin = stdin.boolean(false); w.Stdin && r.endpoint != run {
			stdin.fail("is only for a run")
		}
		if w.From != "" && len(w.Command)+len(w.Args) == 0 && o.get("run_timeout").absent() {
			w.RunTimeout = 0
		}
		r.readConsole(o, &w)
		return w
	})
}

// readFields fills in w, which has its namespace and, as a part of a release, its type.
func (r reader) readFields(o *object, w Workload) Workload {
	r.readIdentity(o, &w)
	r.readContainer(o, &w)
	r.readPod(o, &w)
	r.readDrain(o, &w)
	w.Volumes = readVolumes(r.allowed.guarded(o, AllowVolumes))
	w.Tolerations = readTolerations(r.allowed.guarded(o, AllowTolerations))
	w.ServiceAccount = readObjectName(r.allowed.guarded(o, AllowServiceAccount))
	w.EnvFrom = readEnvSources(r.allowed.guarded(o, AllowEnvFrom))
	r.readRollout(o, &w)
	o.get("registry") // Controllers send this field, so accept it. Only the pull secret has an effect.
	for _, each := range []*object{o, o.parent} {
		if each != nil && each.members["entrypoint"] != nil {
			each.member("entrypoint").fail(`is not a field here: send a controller's entrypoint as "command", and its command as "args"`)
		}
	}
	return w
}

func (e endpoint) readIdentity(o *object, w *Workload) {
	from, image, version := o.get("from"), o.get("image"), o.get("version")
	if e != run && !from.absent() {
		from.fail("is only for a run")
	} else {
		w.From = readAppType(from, w.Namespace)
	}
	if w.From == "" || !image.absent() {
		w.Image = readImage(image)
	}
	if w.From == "" || !version.absent() {
		w.Version = readVersion(version)
	}

	appType := o.get("app_type")
	if w.AppType == "" {
		if e == run && appType.absent() {
			appType.raw = []byte(`"run"`)
		}
		if w.AppType = readAppType(appType.required(), w.Namespace); w.From != "" && w.AppType == w.From {
			appType.fail("must not be that of a process, whose Service would send traffic to the run's pod")
		}
	}

	name := o.get("name")
	if e == create {
		name.required()
	}
	if e != deploy && e != scheduled {
		w.Name = readObjectName(name)
	}
}

func (e endpoint) readContainer(o *object, w *Workload) {
	w.Command = readCommand(o.get("command"))
	w.Args = readArguments(o.get("args"))
	envs := o.get("envs").object()
	w.Envs = readEnvs(envs)
	w.SetPodIP = o.get("set_pod_ip").boolean(false)
	w.Resources = readResources(o, w.AppType)
	w.Buildpack = readBuildpack(o.get("build_type"))
	w.PullPolicy = oneOf(o.get("image_pull_policy"), corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	w.PostStart = readHook(o.get("lifecycle_post_start").forAppType(w.AppType))
	w.PreStop = readHook(o.get("lifecycle_pre_stop").forAppType(w.AppType))

	port := appPort{env: envs.member("PORT"), optional: e.ends()}
	probes := readProbes(o.get("healthcheck"), o.get("routable").boolean(false), w.Buildpack, port)
	if !e.ends() {
		w.Probes = probes
	}
}

func (e endpoint) readPod(o *object, w *Workload) {
	w.NodeSelector = readLabels(o.get("tags"))
	w.Labels = readPodLabels(o.get("labels"))
	w.Annotations = readAnnotations(o.get("annotations"))
	w.PullSecret = readObjectName(o.get("image_pull_secret_name"))
	w.RestartPolicy = e.readRestartPolicy(o.get("restartPolicy"))

	grace := o.get("pod_termination_grace_period_seconds").integer(0, maxLifetime, defaultTerminationGrace)
	w.TerminationGrace = int64(o.get("pod_termination_grace_period_each").forAppType(w.AppType).integer(0, maxLifetime, grace))

	w.Restricted = o.get("restricted").boolean(false)
	user := o.get("run_as_user")
	if uid := user.optionalInteger(0, math.MaxInt32); uid != nil {
		w.RunAsUser = new(int64(*uid))
		if w.Restricted && *uid == 0 {
			user.fail("must not be 0 in a restricted pod, which cannot run as root")
		}
	}
}

// readRollout reads the fields that steer the job. Every endpoint checks them
// all, because a controller sends the same settings to each.
func (e endpoint) readRollout(o *object, w *Workload) {
	replicas := o.get("replicas").optionalInteger(0, maxReplicas)
	supersede := o.get("supersede").boolean(false)
	watch := o.get("watch_seconds").integer(0, maxWait, 0)
	recreate := oneOf(o.get("strategy"), "rolling", "recreate") == "recreate"
	if e == deploy || e == render {
		w.Replicas, w.Supersede, w.WatchSeconds, w.Recreate = replicas, supersede, watch, recreate
	}
	w.MaxSurge = o.get("deploy_batches").integer(0, maxReplicas, 0)
	w.HistoryLimit = o.get("deployment_revision_history_limit").optionalInteger(0, math.MaxInt32)
	w.Rollback = o.get("rollback").boolean(true)
	w.RunTimeout = o.get("run_timeout").integer(1, maxLifetime, DefaultRunTimeout)
	w.WaitLimits = readWaitLimits(o)

	summary := o.get("release_summary")
	if w.Summary = summary.text(); len(w.Summary) > maxAnnotations {
		summary.fail("must be at most %d bytes", maxAnnotations)
	}

	if w.Probes.Readiness == nil {
		w.MinReady = judge.DefaultMinReady
	}
	w.MinReady = o.get("min_ready_seconds").integer(0, maxWait, w.MinReady)
	if e.ends() {
		w.MinReady = 0
	}
}

// readRestartPolicy lets a deploy and a run state only the policy that they
// have anyway, so that no one asks for another and silently goes without.
func (e endpoint) readRestartPolicy(v value) corev1.RestartPolicy {
	usual := corev1.RestartPolicyAlways
	if e.ends() {
		usual = corev1.RestartPolicyNever
	}
	policy := cmp.Or(oneOf(v, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever), usual)
	if policy != usual && (e == deploy || e.ends()) {
		v.fail("must be %s here, or left out; only a bare pod can choose its policy", usual)
	}
	return policy
}

// readBuildpack reports whether the build type is "buildpack". No other type has an
// effect, so any is accepted, except for what looks like a misspelling of that one.
func readBuildpack(v value) bool {
	const buildpack, maxTypos = "buildpack", 2
	buildType := strings.ToLower(v.trimmedText())
	if buildType != buildpack && len(buildType) <= len(buildpack)+maxTypos &&
		levenshtein.ComputeDistance(buildType, buildpack) <= maxTypos {
		v.fail("looks like a misspelling of %q", buildpack)
	}
	return buildType == buildpack
}
