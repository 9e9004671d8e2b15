package scheduler

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// secretError is the error of a call about a Secret. Its text gives only the
// status, since the API server's message may quote the values.
type secretError struct {
	verb, name string
	err        error
}

func secretFailed(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	return &secretError{verb, name, err}
}

func (e *secretError) Unwrap() error { return e.err }

func (e *secretError) Error() string {
	text := fmt.Sprintf("cannot %s Secret %s: %s", e.verb, e.name, kube.Terse(e.err))
	if apierrors.IsForbidden(e.err) {
		text += fmt.Sprintf(" (podsvc needs the right to %s secrets here, and no quota or policy may forbid it)", e.verb)
	}
	return text
}

// withEnv returns a step that puts a workload's envs into its release's Secret,
// and then writes what uses them. No other job touches the Secret in between,
// when it could not see that they are in use.
func (t *task) withEnv(w spec.Workload, write step) step {
	wanted := t.manifest.EnvSecret(w, manifest.EnvSecretName(w.Namespace, w.Version))
	if wanted == nil {
		return write
	}
	t.stamp(&wanted.ObjectMeta)
	return func(ctx context.Context) (*diagnose.Cause, error) {
		defer t.releases.lock(w.Namespace + "/" + wanted.Name)()
		if cause, err := t.mergeEnv(ctx, w, wanted); cause != nil || err != nil {
			return cause, err
		}
		return write(ctx)
	}
}

func (t *task) mergeEnv(ctx context.Context, w spec.Workload, wanted *corev1.Secret) (*diagnose.Cause, error) {
	_, err := t.secrets().Create(ctx, wanted, metav1.CreateOptions{})
	t.madeEnv = err == nil
	// A quota is checked before the name is, so a refusal does not mean that the Secret is absent.
	if !apierrors.IsAlreadyExists(err) && !apierrors.IsForbidden(err) {
		return nil, secretFailed("create", wanted.Name, err)
	}
	live, readErr := t.secrets().Get(ctx, wanted.Name, metav1.GetOptions{})
	if readErr != nil && apierrors.IsForbidden(err) && !kube.Passing(readErr) {
		return nil, secretFailed("create", wanted.Name, err)
	}
	if readErr != nil {
		return nil, secretFailed("get", wanted.Name, raced(readErr))
	}

	t.madeEnv = t.stamped(&live.ObjectMeta)
	changed, added := map[string]string{}, false
	for name, key := range manifest.EnvKeys(w.Envs) {
		if value, present := live.Data[key]; !present {
			added = true
		} else if !bytes.Equal(value, wanted.Data[key]) {
			changed[key] = name
		}
	}
	if len(changed) > 0 {
		if cause, err := t.releaseConflict(ctx, w.Version, live.Name, changed); cause != nil || err != nil {
			return cause, err
		}
	} else if !added {
		return nil, nil
	}

	if live.Data == nil {
		live.Data = map[string][]byte{}
	}
	maps.Copy(live.Data, wanted.Data)
	for key, value := range wanted.Labels {
		metav1.SetMetaDataLabel(&live.ObjectMeta, key, value)
	}
	_, err = t.secrets().Update(ctx, live, metav1.UpdateOptions{})
	return nil, secretFailed("update", live.Name, raced(err))
}

// releaseConflict finds a Deployment or pod that may still start a container
// with one of the changed keys, which map to their variables' names.
func (t *task) releaseConflict(ctx context.Context, version, secret string, changed map[string]string) (*diagnose.Cause, error) {
	conflict := func(user string, pod *corev1.PodSpec) *diagnose.Cause {
		for _, key := range slices.Sorted(maps.Keys(changed)) {
			if usesKey(pod, secret, key) {
				return &diagnose.Cause{
					Reason:  diagnose.ReleaseConflict,
					Message: fmt.Sprintf("release %s already has another value for %s, and %s still uses it", version, changed[key], user),
					Hint:    "Give a change of configuration a new version.",
				}
			}
		}
		return nil
	}

	ours := metav1.ListOptions{LabelSelector: t.cache.LabelSelector(nil)}
	deployments, err := t.deployments().List(ctx, ours)
	if err != nil {
		return nil, err
	}
	for i := range deployments.Items {
		d := &deployments.Items[i]
		if cause := conflict("Deployment "+d.Name, &d.Spec.Template.Spec); cause != nil && d.DeletionTimestamp == nil {
			return cause, nil
		}
	}
	ours.LabelSelector = t.cache.LabelSelector(map[string]string{manifest.LabelVersion: version})
	pods, err := t.pods().List(ctx, ours)
	if err != nil {
		return nil, err
	}
	over := []diagnose.State{diagnose.Terminating, diagnose.Down, diagnose.Crashed}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if cause := conflict("pod "+pod.Name, &pod.Spec); cause != nil && !slices.Contains(over, diagnose.StatusOf(pod).State) {
			return cause, nil
		}
	}
	return nil, nil
}

func usesKey(pod *corev1.PodSpec, secret, key string) bool {
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, source := range c.EnvFrom {
			if source.SecretRef != nil && source.SecretRef.Name == secret {
				return true
			}
		}
		for _, variable := range c.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil &&
				from.SecretKeyRef.Name == secret && from.SecretKeyRef.Key == key {
				return true
			}
		}
	}
	return false
}

// releaseLocks keeps two jobs from writing one release's Secret at once. Jobs of
// different process types share it, and do not otherwise take turns.
type releaseLocks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

func (l *releaseLocks) lock(name string) (unlock func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.held[name] != nil {
		freed := l.held[name]
		l.mu.Unlock()
		<-freed
		l.mu.Lock()
	}
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	l.held[name] = make(chan struct{})
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		close(l.held[name])
		delete(l.held, name)
	}
}
