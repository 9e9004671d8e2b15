package cluster

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, attempt func() error) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		err := attempt()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// createPod always pulls, and uses the pull secret that has the pod's name, if any.
func createPod(ctx context.Context, c *Cluster, name, image string, command ...string) error {
	_, err := c.Client.CoreV1().Pods("default").Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PodSpec{
			RestartPolicy:    corev1.RestartPolicyNever,
			ImagePullSecrets: []corev1.LocalObjectReference{{Name: name}},
			Containers:       []corev1.Container{{Name: "app", Image: image, Command: command, ImagePullPolicy: corev1.PullAlways}},
		},
	}, metav1.CreateOptions{})
	return err
}

// podSays checks that a pod's phase, or why its container waits, holds want.
func podSays(ctx context.Context, c *Cluster, name, want string) error {
	pod, err := c.Client.CoreV1().Pods("default").Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	got := string(pod.Status.Phase)
	for _, status := range pod.Status.ContainerStatuses {
		got += " " + status.State.Waiting.String()
	}
	if !strings.Contains(got, want) {
		return fmt.Errorf("pod %s: %s; want %q", name, got, want)
	}
	return nil
}

func awaitPod(t *testing.T, c *Cluster, name, want string) {
	t.Helper()
	eventually(t, func() error { return podSays(t.Context(), c, name, want) })
}

func awaitOutput(t *testing.T, c *Cluster, name, want string) {
	t.Helper()
	eventually(t, func() error {
		got, err := c.Client.CoreV1().Pods("default").GetLogs(name, &corev1.PodLogOptions{}).DoRaw(t.Context())
		if err != nil || !strings.Contains(string(got), want) {
			return fmt.Errorf("pod %s printed %q, want %q (error: %w)", name, got, want, err)
		}
		return nil
	})
}
