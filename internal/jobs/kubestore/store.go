// Package kubestore keeps each job as one Secret in the state namespace, and a
// job's output as a second Secret that the first one owns.
package kubestore

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
)

// Store implements jobs.Store. Its errors give the API server's status but never
// its message, which may quote the record.
type Store struct {
	client    kubernetes.Interface
	namespace string
	secrets   typedcorev1.SecretInterface
	codec     codec
}

// New returns the store of a state namespace.
func New(client kubernetes.Interface, namespace string) *Store {
	return &Store{client: client, namespace: namespace, secrets: client.CoreV1().Secrets(namespace)}
}

// EnsureNamespace creates the state namespace if it is absent and podsvc may.
func (s *Store) EnsureNamespace(ctx context.Context) error {
	namespaces := s.client.CoreV1().Namespaces()
	_, err := namespaces.Get(ctx, s.namespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}, metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// Create implements jobs.Store.
func (s *Store) Create(ctx context.Context, record *jobs.Record) (*jobs.Record, error) {
	secret, size, err := s.codec.encode(record)
	if err != nil {
		return nil, err
	}
	secret, err = s.secrets.Create(ctx, secret, metav1.CreateOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w: the state namespace %s does not exist; create it", jobs.ErrUnavailable, s.namespace)
	}
	if err != nil {
		return nil, s.createError(err)
	}
	stored := *record
	return withStoreFields(&stored, secret, size), nil
}

// Get implements jobs.Store.
func (s *Store) Get(ctx context.Context, id string) (*jobs.Record, error) {
	secret, err := s.secrets.Get(ctx, id, metav1.GetOptions{})
	if err != nil {
		return nil, s.storeError("get", err)
	}
	if secret.Type != recordType {
		return nil, jobs.ErrNotFound
	}
	return decode(secret), nil
}

// Update implements jobs.Store.
func (s *Store) Update(ctx context.Context, record *jobs.Record) (*jobs.Record, error) {
	secret, size, err := s.codec.encode(record)
	if err != nil {
		return nil, err
	}
	if secret, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{}); err != nil {
		return nil, s.storeError("update", err)
	}
	stored := *record
	return withStoreFields(&stored, secret, size), nil
}

// Delete implements jobs.Store. The garbage collector removes the output.
func (s *Store) Delete(ctx context.Context, record *jobs.Record) error {
	err := s.secrets.Delete(ctx, record.ID, *metav1.NewPreconditionDeleteOptions(record.UID))
	return s.storeError("delete", err)
}

// Unfinished implements jobs.Store.
func (s *Store) Unfinished(ctx context.Context) ([]*jobs.Record, error) {
	informer := s.informer()
	informer.Labels = fmt.Sprintf("%s notin (%s,%s,%s)", labelStatus, jobs.Succeeded, jobs.Failed, jobs.Canceled)
	records, _, err := informer.List(ctx)
	return records, s.storeError("list", err)
}

// Follow implements jobs.Store.
func (s *Store) Follow(ctx context.Context, feed jobs.Feed) {
	informer := s.informer()
	informer.Replace, informer.Put, informer.Drop = feed.Replace, feed.Put, feed.Drop
	informer.Run(ctx)
}

func (s *Store) informer() kube.Informer[*corev1.SecretList, *corev1.Secret, *jobs.Record] {
	return kube.Informer[*corev1.SecretList, *corev1.Secret, *jobs.Record]{
		Name: "job records", Client: s.secrets, Fields: "type=" + string(recordType),
		Trim: func(secret *corev1.Secret, listed bool) (*jobs.Record, bool) {
			if listed {
				return decode(secret).Summary(), true
			}
			return decode(secret), true
		},
	}
}

// PutOutput implements jobs.Store. It replaces what an earlier attempt stored.
func (s *Store) PutOutput(ctx context.Context, record *jobs.Record, output []byte) error {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name: outputName(record.ID),
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "v1", Kind: "Secret", Name: record.ID, UID: types.UID(record.UID)},
			},
		},
		Type: outputType,
		Data: map[string][]byte{formatKey: []byte(Format), outputKey: output},
	}
	_, err := s.secrets.Create(ctx, secret, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		return s.createError(err)
	}
	if _, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{}); err != nil {
		return s.unavailable("update", err)
	}
	return nil
}

// Output implements jobs.Store.
func (s *Store) Output(ctx context.Context, id string) ([]byte, error) {
	secret, err := s.secrets.Get(ctx, outputName(id), metav1.GetOptions{})
	if err != nil {
		return nil, s.storeError("get", err)
	}
	return secret.Data[outputKey], nil
}

func outputName(id string) string { return id + "-output" }

// createError allows for the 409 that a ResourceQuota gives under contention,
// which does not mean that the Secret exists.
func (s *Store) createError(err error) error {
	if apierrors.IsConflict(err) {
		return s.unavailable("create", err)
	}
	return s.storeError("create", err)
}

// storeError turns an error of the API server into one of those that jobs.Store promises.
func (s *Store) storeError(verb string, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err):
		return jobs.ErrNotFound
	case apierrors.IsAlreadyExists(err), apierrors.IsConflict(err):
		return jobs.ErrConflict
	default:
		return s.unavailable(verb, err)
	}
}

// unavailable wraps jobs.ErrUnavailable, which makes callers retry. That suits a 403
// too: once an operator has granted the right or raised the quota, the jobs go on.
func (s *Store) unavailable(verb string, err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w: %s; podsvc needs the right to %s secrets in namespace %s, and room under any quota there",
			jobs.ErrUnavailable, kube.Terse(err), verb, s.namespace)
	}
	return fmt.Errorf("%w: %s", jobs.ErrUnavailable, kube.Terse(err))
}
