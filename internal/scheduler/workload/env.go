package workload

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
)

// EnvSecret is what a write needs to know of its release's env Secret. The zero value stands for one that was there before the job.
type EnvSecret struct{ madeByThisJob bool }

// envWrite says how an env Secret is written, and what the history says of its version.
type envWrite struct {
	byRelease, dryRun bool
	recorded          Recorded
}

func (e envWrite) dryRunOption() []string {
	if e.dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// withEnvSecret puts a request's envs into its release's Secret, and then calls write,
// which makes what uses them. The Secret is locked throughout: in between, another job
// could not see that the values are in use, and might change them.
func (w Writer) withEnvSecret(ctx context.Context, request spec.Workload, how envWrite, write func(EnvSecret) error) error {
	wanted := w.cluster.Manifest.EnvSecret(request, manifest.EnvSecretName(w.namespace, request.Version))
	if wanted == nil {
		return write(EnvSecret{})
	}
	w.stamp(&wanted.ObjectMeta)
	if how.byRelease {
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, annotationMadeByRelease, "true")
	}
	if err := how.recorded.refuseVariables(request); err != nil {
		return err
	}
	return w.withSecret(ctx, wanted.Name, func() error { return w.putEnvSecret(ctx, request, how, wanted, write) })
}

func (w Writer) putEnvSecret(ctx context.Context, request spec.Workload, how envWrite, wanted *corev1.Secret, write func(EnvSecret) error) error {
	_, err := w.secrets().Create(ctx, wanted, metav1.CreateOptions{DryRun: how.dryRunOption()})
	if err == nil {
		return write(EnvSecret{madeByThisJob: true})
	}
	if !mayExist(err) {
		return secretFailed("create", wanted.Name, err)
	}
	live, readErr := w.secrets().Get(ctx, wanted.Name, metav1.GetOptions{})
	if readErr != nil && errors.Is(afterCreate(err, readErr), err) {
		return secretFailed("create", wanted.Name, err)
	}
	if readErr != nil {
		return secretFailed("get", wanted.Name, retryIfNotFound(readErr))
	}
	if err := w.updateEnvSecret(ctx, request, how, live, wanted); err != nil {
		return err
	}
	return write(EnvSecret{madeByThisJob: w.stamped(&live.ObjectMeta)})
}

// updateEnvSecret adds wanted's values to live. It changes only values that nothing uses, of a version that is not in the history.
func (w Writer) updateEnvSecret(ctx context.Context, request spec.Workload, how envWrite, live, wanted *corev1.Secret) error {
	changed, added := map[string]string{}, false
	for name, key := range manifest.EnvKeys(request) {
		if value, present := live.Data[key]; !present {
			added = true
		} else if !bytes.Equal(value, wanted.Data[key]) {
			changed[key] = name
		}
	}
	if len(changed) == 0 && !added {
		return nil
	}
	if len(changed) > 0 {
		if err := how.recorded.refuseChange(request.Version, live, slices.Min(slices.Collect(maps.Values(changed)))); err != nil {
			return err
		}
		if err := w.checkUnused(ctx, request.Version, live.Name, changed); err != nil {
			return err
		}
	}

	if live.Data == nil {
		live.Data = map[string][]byte{}
	}
	maps.Copy(live.Data, wanted.Data)
	for key, value := range wanted.Labels {
		metav1.SetMetaDataLabel(&live.ObjectMeta, key, value)
	}
	_, err := w.secrets().Update(ctx, live, metav1.UpdateOptions{DryRun: how.dryRunOption()})
	return secretFailed("update", live.Name, retryIfNotFound(err))
}
