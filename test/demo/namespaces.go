package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/test/cluster"
)

const (
	appNamespace   = "shop"
	stateNamespace = "podsvc-demo-state"
)

// createNamespaces returns those that it created, even with an error. It takes
// over none that exists, since the demo deletes its namespaces at the end.
func createNamespaces(ctx context.Context, c *cluster.Cluster) (created []string, err error) {
	for _, name := range []string{appNamespace, stateNamespace} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if _, err := c.Client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
			return created, fmt.Errorf("the demo needs to create namespace %s for itself: %w", name, err)
		}
		created = append(created, name)
	}
	return created, nil
}

// deleteNamespaces waits until they are gone, so that the demo can run again at once.
func deleteNamespaces(c *cluster.Cluster, names []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	namespaces := c.Client.CoreV1().Namespaces()
	var errs []error
	for _, name := range names {
		err := namespaces.Delete(ctx, name, metav1.DeleteOptions{})
		for err == nil {
			if err = pause(ctx); err == nil {
				_, err = namespaces.Get(ctx, name, metav1.GetOptions{})
			}
		}
		if !apierrors.IsNotFound(err) {
			errs = append(errs, fmt.Errorf("deleting namespace %s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}
