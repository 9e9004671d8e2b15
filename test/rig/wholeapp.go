package rig

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/client"
)

// WholeApp returns a release of a web process and a worker, which are ready as soon as they run, with no watch.
func (a *App) WholeApp(version string) client.Release {
	return client.Release{
		Version: version, Image: a.Image, Command: []string{"sh", "-c"}, Args: []string{Idle}, Envs: map[string]string{"RELEASE": version},
		MinReadySeconds: new(int32(0)), WatchSeconds: new(int32(0)), PodTerminationGracePeriodSeconds: new(int64(2)),
		Processes: map[string]client.Process{"web": {}, "worker": {}},
	}
}

// HopelessApp returns the same with a web process that no node can take, which fails within seconds.
func (a *App) HopelessApp(version string) client.Release {
	r := a.WholeApp(version)
	r.Processes["web"], r.Grace.Unschedulable = client.Process{Tags: map[string]string{"pool": "none"}}, new(int32(1))
	return r
}

// Release starts a release.
func (a *App) Release(request client.Release) client.Job {
	a.T.Helper()
	return a.Started(a.Client.Release(a.T.Context(), a.Name, nil, request))
}

// RollBack starts a rollback.
func (a *App) RollBack(request client.Rollback) client.Job {
	a.T.Helper()
	return a.Started(a.Client.Rollback(a.T.Context(), a.Name, nil, request))
}

// Versions returns those of the Deployments' templates, in the order of their names.
func (a *App) Versions() (versions []string) {
	a.T.Helper()
	for _, d := range a.Deployments() {
		versions = append(versions, d.Spec.Template.Labels["version"])
	}
	return versions
}

// History returns the versions in the app's history, newest first.
func (a *App) History() (versions []string) {
	a.T.Helper()
	response := Must(a.Client.ListReleasesWithResponse(a.T.Context(), a.Name))(a.T)
	if response.JSON200 == nil {
		a.T.Fatalf("reading the history: %s", response.Body)
	}
	for _, release := range response.JSON200.Items {
		versions = append(versions, release.Version)
	}
	return versions
}

// BindClaim makes a claim, and a volume in the node's /tmp that is bound to it.
func (a *App) BindClaim(name string, mode corev1.PersistentVolumeAccessMode) {
	a.T.Helper()
	ctx, modes, size := a.T.Context(), []corev1.PersistentVolumeAccessMode{mode}, corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Mi")}
	volumes, claims, volume := a.Kube.CoreV1().PersistentVolumes(), a.Kube.CoreV1().PersistentVolumeClaims(a.Name), a.Name+"-"+name
	Must(volumes.Create(ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: volume}, Spec: corev1.PersistentVolumeSpec{
		AccessModes: modes, Capacity: size, ClaimRef: &corev1.ObjectReference{Namespace: a.Name, Name: name},
		PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/tmp"}},
	}}, metav1.CreateOptions{}))(a.T)
	a.T.Cleanup(func() { _ = volumes.Delete(context.Background(), volume, metav1.DeleteOptions{}) })
	Must(claims.Create(ctx, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}, VolumeName: volume, StorageClassName: new(""),
	}}, metav1.CreateOptions{}))(a.T)
	Eventually(a.T, "the claim is bound", func() bool {
		return Must(claims.Get(ctx, name, metav1.GetOptions{}))(a.T).Status.Phase == corev1.ClaimBound
	})
}
