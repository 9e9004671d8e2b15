package diagnose

import (
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/judge"
)

// The wordings are put together from the format strings of k8s.io/apiserver 0.30.0
// and 0.37.2, and of the admission plugins of Kubernetes 1.37.3. Those that the
// test cluster gives are among the fixtures.
func TestRefusalWordings(t *testing.T) {
	const forbidden = `pods "NAME" is forbidden: `
	for _, test := range []struct {
		from, said, reason string
		fails              judge.FailTime
	}{
		{"resourcequota", forbidden + "exceeded quota: NAME, requested: pods=1, used: pods=2, limited: pods=2", judge.QuotaExceeded, judge.AfterQuotaGrace},
		{"resourcequota", forbidden + "status unknown for quota: NAME, resources: pods", judge.QuotaExceeded, judge.AfterQuotaGrace},
		{"resourcequota", forbidden + "failed quota: NAME: must specify limits.cpu for: NAME", judge.Rejected, judge.AtOnce},
		{"resourcequota", forbidden + "insufficient quota to consume: requests.nvidia.com/gpu", judge.Rejected, judge.AtOnce},
		{"resourcequota", "Internal error occurred: resource quota evaluation timed out", "", 0},
		{"webhook/errors", `admission webhook "NAME" denied the request: exceeded quota: try again`, judge.Rejected, judge.AtOnce},
		{"webhook/errors", `admission webhook "NAME" denied the request without explanation`, judge.Rejected, judge.AtOnce},
		{"util/webhook", `Internal error occurred: failed calling webhook "NAME": context deadline exceeded`, judge.Rejected, judge.AfterConfigGrace},
		{"policy/validating", forbidden + "ValidatingAdmissionPolicy 'NAME' with binding 'NAME' denied request: no", judge.Rejected, judge.AtOnce},
		{"namespace/lifecycle", forbidden + "unable to create new content in namespace NAME because it is being terminated", judge.NamespaceNotFound, judge.AtOnce},
		{"any plugin, while its cache fills", forbidden + "not yet ready to handle request", "", 0},
		{"serviceaccount", forbidden + `error looking up service account NAME/default: serviceaccount "default" not found`, judge.Rejected, judge.AtDeadline},
		{"serviceaccount", forbidden + `error looking up service account default/NAME: serviceaccount "NAME" not found`, judge.Rejected, judge.AfterConfigGrace},
		{"limitranger", forbidden + "minimum cpu usage per Container is 1, but request is 100m", judge.Rejected, judge.AtOnce},
		{"limitranger", forbidden + "unable to CREATE pods at this time because there was an error enforcing limit ranges", judge.Rejected, judge.AfterConfigGrace},
		{"runtimeclass", forbidden + `pod rejected: RuntimeClass "NAME" not found`, judge.Rejected, judge.AtOnce},
		{"responsewriters", `pods is forbidden: User "NAME" cannot create resource "pods" in API group "" in the namespace "NAME"`, judge.Rejected, judge.AtOnce},
		{"invented: Pod Security", forbidden + `violates PodSecurity "restricted:latest": runAsNonRoot != true`, judge.Rejected, judge.AtOnce},
		{"invented: a value that reads like a refusal", `Pod "NAME" is invalid: timeoutSeconds: Invalid value: "\" exceeded quota: x"`, judge.Rejected, judge.AtOnce},
		{"invented: an unknown refusal", forbidden + "the moon is in the way", judge.Rejected, judge.AfterConfigGrace},
		{"invented: an unknown error", "etcd is having a moment", "", 0},
	} {
		for _, name := range []string{"shop", "timeout", "quota", "denied", "forbidden"} {
			said := strings.ReplaceAll(test.said, "NAME", name)
			switch cause := Refusal(said); {
			case cause == nil && test.reason == "":
			case cause == nil, cause.Reason != test.reason, cause.Fails != test.fails, !strings.HasSuffix(said, strings.TrimPrefix(cause.Message, "the pod ")), cause.Hint == "":
				t.Errorf("%s: got %+v, want %q that fails at %d, for %s", test.from, cause, test.reason, test.fails, said)
			}
		}
	}
}

func TestAPodThatCanNeverFitIsToldFromAFullQuota(t *testing.T) {
	for amounts, want := range map[string]bool{
		"requested: limits.memory=1Gi,pods=1, used: limits.memory=0,pods=2, limited: limits.memory=100Mi,pods=2": true,
		"requested: limits.memory=100Mi, used: limits.memory=1Mi, limited: limits.memory=100Mi":                  false,
		"requested: pods=1, used: pods=0, limited: pods=0":                                                       false,
	} {
		if ExceedsWholeQuota("exceeded quota: q, "+amounts) != want {
			t.Errorf("%s: want %v", amounts, want)
		}
	}
}

func TestAnErrorThatAControllerKeepsGettingFailsByWhatItSays(t *testing.T) {
	for said, want := range map[string]judge.Failure{
		`pods "a" is forbidden: exceeded quota: q`: {Reason: judge.QuotaExceeded, Fails: judge.AfterQuotaGrace},
		"etcdserver: request is too large":         {Reason: judge.Rejected, Fails: judge.AfterConfigGrace},
		"etcdserver: request timed out":            {Reason: judge.TimedOut, Fails: judge.AtDeadline},
	} {
		if got := ControllerRefusal(said); got.Reason != want.Reason || got.Fails != want.Fails {
			t.Errorf("%s: got %+v", said, got)
		}
	}
}
