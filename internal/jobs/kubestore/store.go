// Package kubestore keeps each job as one Secret in the state namespace, and each
// of a job's outputs as another Secret that the first one owns.
package kubestore

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podsvc/podsvc/internal/fair"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
)

// recordsPerPage keeps a page of the largest records small, since a list holds each page several times over.
const recordsPerPage = 100

// Store implements jobs.Store. Its errors give the API server's status but never
// its message, which may quote the record.
type Store struct {
	// OnFailedWrite is told the cause of each write that fails. Set it before the store is used.
	OnFailedWrite func(cause string)

	client     kubernetes.Interface
	namespace  string
	serverTime func() time.Time
	secrets    typedcorev1.SecretInterface
	codec      codec
	recent     *recentInputs
	largeCalls *fair.Semaphore
}

// New returns the store of a state namespace. serverTime gives the present by the API server's clock.
func New(client kubernetes.Interface, namespace string, serverTime func() time.Time) *Store {
	return &Store{
		OnFailedWrite: func(string) {}, client: client, namespace: namespace, secrets: client.CoreV1().Secrets(namespace),
		serverTime: serverTime, recent: newRecentInputs(), largeCalls: fair.NewSemaphore(parallelLargeCalls),
	}
}

// EnsureNamespace creates the state namespace if it is absent and podsvc may.
func (s *Store) EnsureNamespace(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	namespaces := s.client.CoreV1().Namespaces()
	_, err := namespaces.Get(ctx, s.namespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		meta := metav1.ObjectMeta{Name: s.namespace, Labels: map[string]string{kube.LabelNoBackup: "true"}}
		_, err = namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// Create implements jobs.Store.
func (s *Store) Create(ctx context.Context, draft *jobs.Record) (*jobs.Record, error) {
	record := new(*draft)
	record.StateNamespace, record.AcceptedAt = s.namespace, s.serverTime().UTC().Truncate(time.Second)
	secret, size, err := s.codec.encode(record)
	if err != nil {
		return nil, err
	}
	if secret, err = s.secrets.Create(ctx, secret, metav1.CreateOptions{}); err != nil {
		return nil, s.createError(err)
	}
	return s.withoutLargeInput(withStoreFields(record, secret, size)), nil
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
	return s.withoutLargeInput(decode(secret)), nil
}

// Update implements jobs.Store.
func (s *Store) Update(ctx context.Context, record *jobs.Record) (stored *jobs.Record, err error) {
	err = s.withInput(ctx, record, func(record *jobs.Record) error {
		secret, size, err := s.codec.encode(record)
		if err != nil {
			return err
		}
		if secret, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{}); err != nil {
			return s.writeError("update", err)
		}
		stored = s.withoutLargeInput(withStoreFields(new(*record), secret, size))
		return nil
	})
	return stored, err
}

// Delete implements jobs.Store. The garbage collector removes the outputs.
func (s *Store) Delete(ctx context.Context, record *jobs.Record) error {
	err := s.secrets.Delete(ctx, record.ID, *metav1.NewPreconditionDeleteOptions(record.UID))
	return s.writeError("delete", err)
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
		Name: "job records", Client: s.secrets, Fields: "type=" + string(recordType), PageSize: recordsPerPage,
		Trim: func(secret *corev1.Secret, listed bool) (*jobs.Record, bool) {
			record := s.withoutLargeInput(decode(secret))
			if listed {
				return record.Summary(), true
			}
			return record, true
		},
	}
}

// PutOutput implements jobs.Store. It replaces what an earlier attempt stored.
func (s *Store) PutOutput(ctx context.Context, record *jobs.Record, step string, output []byte) error {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name: outputName(record.ID, step), Labels: map[string]string{kube.LabelNoBackup: "true"},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "v1", Kind: "Secret", Name: record.ID, UID: types.UID(record.UID)},
			},
		},
		Type: outputType,
		Data: map[string][]byte{formatKey: []byte(strconv.Itoa(jobs.Format)), outputKey: output},
	}
	_, err := s.secrets.Create(ctx, secret, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		return s.createError(err)
	}
	_, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{})
	return s.writeError("update", err)
}

// Output implements jobs.Store.
func (s *Store) Output(ctx context.Context, id, step string) ([]byte, error) {
	secret, err := s.secrets.Get(ctx, outputName(id, step), metav1.GetOptions{})
	if err != nil {
		return nil, s.storeError("get", err)
	}
	return secret.Data[outputKey], nil
}

// DeleteOutput implements jobs.Store.
func (s *Store) DeleteOutput(ctx context.Context, id, step string) error {
	return s.writeError("delete", s.secrets.Delete(ctx, outputName(id, step), metav1.DeleteOptions{}))
}

// outputName returns the name of an output's Secret, in which a step's punctuation has become hyphens.
func outputName(id, step string) string {
	if step == "" {
		return id + "-output"
	}
	return id + "-output-" + strings.NewReplacer("_", "-", ":", "-").Replace(step)
}
