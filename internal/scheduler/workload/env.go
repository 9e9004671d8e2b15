package workload

import (
	"bytes"
	"context"
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// envSecret is what a write needs to know of its release's env Secret.
type envSecret struct{ madeByThisJob bool }

// withEnvSecret puts a request's envs into its release's Secret, and then calls write,
// which makes what uses them. The Secret is locked throughout: in between, another job
// could not see that the values are in use, and might change them.
func (w Writer) withEnvSecret(ctx context.Context, request spec.Workload, write func(envSecret) error) error {
	wanted := w.cluster.Manifest.EnvSecret(request, manifest.EnvSecretName(w.namespace, request.Version))
	if wanted == nil {
		return write(envSecret{})
	}
	w.stamp(&wanted.ObjectMeta)
	defer w.cluster.envLocks.lock(w.namespace + "/" + wanted.Name)()

	_, err := w.secrets().Create(ctx, wanted, metav1.CreateOptions{})
	if err == nil {
		return write(envSecret{madeByThisJob: true})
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
	if err := w.updateEnvSecret(ctx, request, live, wanted); err != nil {
		return err
	}
	return write(envSecret{madeByThisJob: w.stamped(&live.ObjectMeta)})
}

// updateEnvSecret adds wanted's values to live. It changes only values that nothing uses.
func (w Writer) updateEnvSecret(ctx context.Context, request spec.Workload, live, wanted *corev1.Secret) error {
	changed, added := map[string]string{}, false
	for name, key := range manifest.EnvKeys(request.Envs) {
		if value, present := live.Data[key]; !present {
			added = true
		} else if !bytes.Equal(value, wanted.Data[key]) {
			changed[key] = name
		}
	}
	if len(changed) > 0 {
		if err := w.checkUnused(ctx, request.Version, live.Name, changed); err != nil {
			return err
		}
	} else if !added {
		return nil
	}

	if live.Data == nil {
		live.Data = map[string][]byte{}
	}
	maps.Copy(live.Data, wanted.Data)
	for key, value := range wanted.Labels {
		metav1.SetMetaDataLabel(&live.ObjectMeta, key, value)
	}
	_, err := w.secrets().Update(ctx, live, metav1.UpdateOptions{})
	return secretFailed("update", live.Name, retryIfNotFound(err))
}
