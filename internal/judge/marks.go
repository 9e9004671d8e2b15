package judge

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// These are the marks that podsvc puts on the objects which it writes, and reads again to judge them.

// AnnotationJob holds the id of the job that wrote a pod or a template. The
// scheduler adds it; no request can.
const AnnotationJob = "podsvc.io/job"

// AnnotationInstallation marks a run's pod with the state namespace of the podsvc that has made it.
const AnnotationInstallation = "podsvc.io/state-namespace"

// RunReadinessGate is a readiness gate of every run's pod. Nothing opens it, so that no Service sends the pod traffic.
const RunReadinessGate corev1.PodConditionType = "podsvc.io/no-traffic"

// NoProgressDeadline switches a Deployment's own deadline off, since the job has a deadline.
const NoProgressDeadline int32 = math.MaxInt32

// HoldSeconds is the minReadySeconds of a Deployment that is on hold: a year. Kubernetes then
// counts no new pod as available, so it starts no more of them than maxSurge, and stops no old one.
const HoldSeconds int32 = 365 * 24 * 60 * 60

// AnnotationPace holds a snapshot.PaceNote, on a Deployment whose pace a job has changed for a while.
const AnnotationPace = "podsvc.io/pace"

// AnnotationInput says how far a run's input has come. It is on the pod, and not in the job's
// record, so that whoever sees how the command has ended also sees what input it had by then.
// It is empty or missing while the command has had no byte of input.
const AnnotationInput = "podsvc.io/input"

// AnnotationInputSender identifies the one request that may send a run's input.
const AnnotationInputSender = "podsvc.io/input-sender"

// The values of AnnotationInput.
const (
	// InputBegun comes before the first byte.
	InputBegun = "begun"
	// InputComplete comes after the last byte, before the command's input is closed. Megabytes may still be on their way.
	InputComplete = "complete"
	// InputDelivered means that the node has handed the command all of it, or as much as it read before it ended.
	InputDelivered = "delivered"
	// InputBroken comes before the pod is stopped, because the rest will never arrive.
	InputBroken = "broken"
)

// AnnotationConsole marks the pod of a console. While someone is attached, the replica that serves
// them gives it a new value every ConsoleMarkInterval. Only the change counts, so no clocks need agree.
const AnnotationConsole = "podsvc.io/console"

const (
	// ConsoleMarkInterval is the time between two changes of AnnotationConsole.
	ConsoleMarkInterval = 10 * time.Second
	// ConsoleKeptFor is how long a console goes on with no one attached.
	ConsoleKeptFor = time.Minute
)

// IsConsole reports whether a pod is a console's. Its log has all that was typed and shown, so podsvc never reads that.
func IsConsole(pod *corev1.Pod) bool {
	_, marked := pod.Annotations[AnnotationConsole]
	return marked
}

// AnnotationPausedBy holds the id of a job that has paused a Deployment for a moment.
const AnnotationPausedBy = "podsvc.io/paused-by"
