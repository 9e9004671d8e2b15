// Package spec reads and validates requests. It does no I/O.
//
// The types in this file are stored in job records as JSON, so their tags are
// part of the record format. So is the order of their fields, since an idempotency key is bound to that JSON.
package spec

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// Workload is a valid deploy, create, run or render request, with its defaults
// filled in and its maps by app type resolved. Durations are in seconds.
type Workload struct {
	Namespace string `json:"namespace"`
	// Name is the pod's name. It is empty for a deploy, and may be for a run.
	Name    string `json:"name,omitempty"`
	Image   string `json:"image"`
	Version string `json:"version"`
	AppType string `json:"app_type"`
	// From names the process type whose live template a run starts from. Image and Version may then be empty.
	From string `json:"from,omitempty"`
	// Replicas is nil to keep the present count.
	Replicas *int32 `json:"replicas,omitempty"`

	Content

	// MaxSurge is how many pods a rollout adds at a time; 0 stands for 25%.
	MaxSurge     int32  `json:"max_surge,omitempty"`
	HistoryLimit *int32 `json:"history_limit,omitempty"`
	Summary      string `json:"summary,omitempty"`
	// Recreate means that all old pods are gone before a new one starts.
	Recreate bool `json:"recreate,omitempty"`
	// Schedule, in cron's syntax, makes a process of a release run from time to time, in TimeZone.
	Schedule string `json:"schedule,omitempty"`
	TimeZone string `json:"time_zone,omitempty"`

	Options
}

// Content is what goes into a pod, beside its names and its image.
type Content struct {
	// Command and Args are as sent; package manifest escapes them.
	Command []string          `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Envs    map[string]string `json:"envs,omitempty"`
	// Stdin keeps a run's standard input open for what its caller sends.
	Stdin bool `json:"stdin,omitempty"`
	// TTY makes a run a console: its command has a terminal, to which its caller attaches.
	TTY bool `json:"tty,omitempty"`
	// SharedEnvKeys gives each variable its EnvKey in the env Secret, even if another has that key too.
	SharedEnvKeys bool `json:"shared_env_keys,omitempty"`

	Resources    corev1.ResourceRequirements `json:"resources,omitzero"`
	NodeSelector map[string]string           `json:"node_selector,omitempty"`
	Buildpack    bool                        `json:"buildpack,omitempty"`
	Probes       Probes                      `json:"probes,omitzero"`

	PullPolicy       corev1.PullPolicy    `json:"pull_policy,omitempty"`
	PullSecret       string               `json:"pull_secret,omitempty"`
	RestartPolicy    corev1.RestartPolicy `json:"restart_policy"`
	TerminationGrace int64                `json:"termination_grace"`
	PostStart        string               `json:"post_start,omitempty"`
	PreStop          string               `json:"pre_stop,omitempty"`
	SetPodIP         bool                 `json:"set_pod_ip,omitempty"`
	// Drain is how long a Deployment's pod goes on serving before its TerminationGrace begins. DrainStated means that it is no default.
	Drain       int64 `json:"drain,omitempty"`
	DrainStated bool  `json:"drain_stated,omitempty"`

	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Restricted  bool              `json:"restricted,omitempty"`
	RunAsUser   *int64            `json:"run_as_user,omitempty"`

	Volumes        []Volume            `json:"volumes,omitempty"`
	Tolerations    []corev1.Toleration `json:"tolerations,omitempty"`
	ServiceAccount string              `json:"service_account,omitempty"`
	EnvFrom        []EnvSource         `json:"env_from,omitempty"`
}

// EnvSource is a Secret or a ConfigMap whose keys all become variables. Its JSON is also that of a request.
type EnvSource struct {
	Secret    string `json:"secret,omitempty"`
	ConfigMap string `json:"config_map,omitempty"`
}

// Options steer a job, and go into no pod.
type Options struct {
	Rollback bool  `json:"rollback"`
	MinReady int32 `json:"min_ready"`
	// RunTimeout is 0 for a run of a process type's own command that states none, and so takes the type's.
	RunTimeout int32            `json:"run_timeout"`
	WaitLimits judge.WaitLimits `json:"patience"`
	Supersede  bool             `json:"supersede,omitempty"`
	// WatchSeconds is how long a deploy's new pods must all stay up and ready before its verdict.
	WatchSeconds int32 `json:"watch_seconds,omitempty"`
	// NoWatch means that a deploy states a WatchSeconds of 0, and so does not wait for a new liveness probe either.
	NoWatch bool `json:"no_watch,omitempty"`
}

// Volume is one mount, with exactly one source. Its JSON is also that of a request.
type Volume struct {
	Path     string `json:"path"`
	ReadOnly bool   `json:"read_only,omitempty"`
	SubPath  string `json:"sub_path,omitempty"`

	Claim     string `json:"claim,omitempty"`
	Secret    string `json:"secret,omitempty"`
	ConfigMap string `json:"config_map,omitempty"`
	EmptyDir  bool   `json:"empty_dir,omitempty"`
}

// Release is a valid request for one version of a whole app.
type Release struct {
	Namespace string `json:"namespace"`
	// Version is empty until podsvc has chosen one, if the request has none.
	Version string `json:"version"`
	// Image is the one at the top of the request, or else that of the first process.
	Image string `json:"image"`
	// Envs are for all of Processes and Command, which have none of their own.
	Envs map[string]string `json:"envs,omitempty"`
	// Processes are deploys or have a schedule, one at least, in the order of their types. Command is a run, or nil.
	Processes []Workload `json:"processes"`
	Command   *Workload  `json:"command,omitempty"`
	// WatchSeconds is nil for the default, which depends on the liveness probes.
	WatchSeconds *int32 `json:"watch_seconds,omitempty"`
	Prune        bool   `json:"prune,omitempty"`
	Supersede    bool   `json:"supersede,omitempty"`
	// Canary is nil if the request has neither that nor a watch. Verify is a run like Command, or nil.
	Canary *Canary   `json:"canary,omitempty"`
	Verify *Workload `json:"verify,omitempty"`

	// IfVersion, if set, must be the current version when the job's turn comes.
	IfVersion string `json:"if_version,omitempty"`
	// Base is Current or a version, and Changes the body that is to be merged into that. Such a release has no Processes until then.
	Base    string          `json:"base,omitempty"`
	Changes json.RawMessage `json:"changes,omitempty"`
	// Sent is the body that it was read from, with empty env values. A release of format 2 has none.
	Sent json.RawMessage `json:"sent,omitempty"`
	// LacksPort means that its probes have a stand-in for the variable PORT, which the config has to give.
	LacksPort bool `json:"lacks_port,omitempty"`

	// Config names those of Envs that are the config's; it is nil if the app had none. Overridden holds the release's own values of those.
	Config     []string          `json:"config,omitzero"`
	Overridden map[string]string `json:"overridden,omitempty"`
}

// Current is the base of a release that goes on from the one that serves.
const Current = "current"

// ConfigChange is a valid request to change the variables that outlive releases.
type ConfigChange struct {
	Namespace string            `json:"namespace"`
	Set       map[string]string `json:"set,omitempty"`
	Unset     []string          `json:"unset,omitempty"`
	Version   string            `json:"version,omitempty"`
	IfVersion string            `json:"if_version,omitempty"`
	Supersede bool              `json:"supersede,omitempty"`
	// Changes is what is merged into the current release.
	Changes json.RawMessage `json:"changes"`
}

// Canary says how a release tries a few new pods beside all the old ones.
type Canary struct {
	// Pods is how many each process type gets; 0 for none.
	Pods int32 `json:"pods"`
	// Seconds is nil for the window of the release's watch.
	Seconds *int32 `json:"seconds,omitempty"`
	// StateMaxRestarts names the process types that have max_restarts, which then holds for their canaries too.
	StateMaxRestarts []string `json:"state_max_restarts,omitempty"`
}

// Rollback is a valid request to go back to a release of the app's history.
type Rollback struct {
	Namespace string `json:"namespace"`
	// To is empty to leave the choice to the history.
	To           string `json:"to,omitempty"`
	WatchSeconds int32  `json:"watch_seconds,omitempty"`
	// Timeout is 0 for that release's own.
	Timeout   int32 `json:"timeout,omitempty"`
	Prune     bool  `json:"prune,omitempty"`
	Supersede bool  `json:"supersede,omitempty"`
	// IfVersion is as in a release.
	IfVersion string `json:"if_version,omitempty"`
}

// WithoutContent leaves out what only the manifests need, which may take a quarter of a megabyte.
func (w Workload) WithoutContent() Workload {
	w.Content, w.Summary = Content{TerminationGrace: w.TerminationGrace}, ""
	return w
}

// ShownCommand returns the command and its arguments. Every finished job keeps them, so long ones end early in "…".
func (w Workload) ShownCommand() (words []string) {
	bytesLeft := 500
	for _, word := range slices.Concat(w.Command, w.Args) {
		if len(word) >= bytesLeft {
			return append(words, strings.ToValidUTF8(word[:bytesLeft], "")+"…")
		}
		words, bytesLeft = append(words, word), bytesLeft-len(word)-1
	}
	return words
}

// Probes are the app container's probes: ports are filled in, and Readiness
// holds the default probe where one applies.
type Probes struct {
	Liveness  *corev1.Probe `json:"liveness,omitempty"`
	Readiness *corev1.Probe `json:"readiness,omitempty"`
	Startup   *corev1.Probe `json:"startup,omitempty"`
	// InitialDelay is the larger initial delay of Liveness and Readiness. A probe
	// that states none counts as judge.UnstatedProbeDelay, one that states 0 as 0.
	InitialDelay int32 `json:"initial_delay,omitempty"`
}

// Terminate is a valid request to remove one of three things: a process type
// (AppType), the whole app (All) or one pod (Pod and its UID).
type Terminate struct {
	Namespace   string `json:"namespace"`
	AppType     string `json:"app_type,omitempty"`
	All         bool   `json:"all,omitempty"`
	Pod         string `json:"pod,omitempty"`
	UID         string `json:"uid,omitempty"`
	IgnoreStuck bool   `json:"ignore_stuck,omitempty"`
	Supersede   bool   `json:"supersede,omitempty"`
}

// Scale is a valid request to change a process type's count of pods.
type Scale struct {
	Namespace   string           `json:"namespace"`
	AppType     string           `json:"app_type"`
	Replicas    int32            `json:"replicas"`
	WaitLimits  judge.WaitLimits `json:"patience"`
	IgnoreStuck bool             `json:"ignore_stuck,omitempty"`
	// FailOnStuck overrules IgnoreStuck, where a scale to 0 has that only by default.
	FailOnStuck bool `json:"fail_on_stuck,omitempty"`
	Supersede   bool `json:"supersede,omitempty"`
}

// IgnoresStuck reports whether the scale counts a stuck pod as gone.
func (s Scale) IgnoresStuck() bool { return s.IgnoreStuck && !s.FailOnStuck }

// Restart is a valid request to replace a process type's pods.
type Restart struct {
	Namespace  string           `json:"namespace"`
	AppType    string           `json:"app_type"`
	WaitLimits judge.WaitLimits `json:"patience"`
	Supersede  bool             `json:"supersede,omitempty"`
}

// Wait is a valid request to watch pods that someone else changes.
type Wait struct {
	Namespace string `json:"namespace"`
	// Terminated is true to wait until at most Desired pods are left, and false
	// to wait until at least Desired are ready.
	Terminated bool              `json:"terminated,omitempty"`
	Labels     map[string]string `json:"labels"`
	Desired    int32             `json:"desired"`
	// WaitLimits.Timeout is 0 when a wait for termination states none: the pods'
	// own grace period then decides.
	WaitLimits  judge.WaitLimits `json:"patience"`
	IgnoreStuck bool             `json:"ignore_stuck,omitempty"`
}
