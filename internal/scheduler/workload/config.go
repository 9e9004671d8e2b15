package workload

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/config"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/judge"
)

// Config reads the app's config, which is nil if there is none. If it cannot be read, the failure is ConfigUnreadable.
func (a App) Config(ctx context.Context) (config.Values, error) {
	return retried(ctx, a.retry, func(ctx context.Context) (config.Values, error) {
		values, _, err := a.writer.readConfig(ctx)
		return values, err
	})
}

// WriteConfig makes a change. It never overwrites a config that it cannot read.
func (a App) WriteConfig(ctx context.Context, change config.Change) error {
	return a.retry.do(ctx, func(ctx context.Context) error { return a.writer.writeConfig(ctx, change, nil) })
}

// CheckConfig returns the failure with which WriteConfig would end, without writing.
func (a App) CheckConfig(ctx context.Context, change config.Change) error {
	return a.retry.do(ctx, func(ctx context.Context) error { return a.writer.writeConfig(ctx, change, []string{metav1.DryRunAll}) })
}

func (w Writer) writeConfig(ctx context.Context, change config.Change, dryRun []string) error {
	values, secret, err := w.readConfig(ctx)
	if err != nil {
		return err
	}
	changed := change.Apply(values)
	if secret != nil && maps.Equal(changed, values) {
		return nil
	}
	if secret == nil {
		secret = w.appSecret()
	}
	changed.Encode(secret)
	w.stamp(&secret.ObjectMeta)
	if values != nil {
		_, err = w.secrets().Update(ctx, secret, metav1.UpdateOptions{DryRun: dryRun})
		return secretFailed("update", secret.Name, retryIfNotFound(err))
	}
	if _, err = w.secrets().Create(ctx, secret, metav1.CreateOptions{DryRun: dryRun}); apierrors.IsAlreadyExists(err) {
		err = raced(err)
	}
	return secretFailed("create", secret.Name, err)
}

// UndoConfig takes a change back, if this job has made it.
func (a App) UndoConfig(ctx context.Context, change config.Change) error {
	w := a.writer
	return a.retry.do(ctx, func(ctx context.Context) error {
		values, secret, err := w.readConfig(ctx)
		if secret != nil && !w.stamped(&secret.ObjectMeta) {
			return nil
		}
		if secret == nil || err != nil {
			return err
		}
		restored := change.Undo(values)
		if restored == nil {
			options := deleteOptions(secret.UID)
			options.Preconditions.ResourceVersion = &secret.ResourceVersion
			if err := w.secrets().Delete(ctx, secret.Name, options); !apierrors.IsNotFound(err) {
				return secretFailed("delete", secret.Name, err)
			}
			return nil
		}
		restored.Encode(secret)
		delete(secret.Annotations, judge.AnnotationJob)
		_, err = w.secrets().Update(ctx, secret, metav1.UpdateOptions{})
		return secretFailed("update", secret.Name, retryIfNotFound(err))
	})
}

// appSecret begins a Secret that belongs to the whole app.
func (w Writer) appSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Labels: map[string]string{manifest.LabelApp: w.namespace, manifest.LabelHeritage: w.cluster.Manifest.Heritage},
	}}
}

// readConfig also returns the config's Secret, which is nil if there is none.
func (w Writer) readConfig(ctx context.Context) (config.Values, *corev1.Secret, error) {
	secret, err := w.secrets().Get(ctx, config.SecretName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, secretFailed("get", config.SecretName, err)
	}
	values, err := config.Decode(secret)
	if err != nil {
		err = &judge.Failure{
			Reason: judge.ConfigUnreadable, Message: err.Error(),
			Hint: "If podsvc was downgraded, upgrade it again. Otherwise repair that Secret, or save its values, delete it and set them again.",
		}
	}
	return values, secret, err
}
