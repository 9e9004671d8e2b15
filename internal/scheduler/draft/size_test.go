package draft

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
)

// noise returns text that does not compress.
func noise(seed byte, size int) string {
	random := make([]byte, size*3/4)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(random)
	return base64.RawURLEncoding.EncodeToString(random)
}

func releaseOf(t *testing.T, types int, top map[string]any) (release spec.Release, deployments []*appsv1.Deployment) {
	processes := map[string]any{}
	for n := range types {
		processes[fmt.Sprint("t", n)] = nil
	}
	top["version"], top["image"], top["processes"] = "v1", "shop:1", processes
	release, err := spec.AllowAll.ReadRelease("shop", spec.Encode(top))
	if err != nil {
		t.Fatal(err)
	}
	for _, process := range release.Processes {
		process.Envs = release.Envs
		deployments = append(deployments, manifest.Options{}.Deployment(process))
	}
	return release, deployments
}

func TestARecordHasRoomToGoFromAnyLargeReleaseToAnother(t *testing.T) {
	variables := map[string]int{}
	for n := range 2000 {
		variables[fmt.Sprint("SETTING_", n, noise(byte(n), 20))] = 1
	}
	var entries []*history.Entry
	var written [][]*appsv1.Deployment
	for types, top := range map[int]map[string]any{
		50: {"envs": variables},
		8:  {"annotations": map[string]string{"pad": noise(1, 65_000)}, "envs": map[string]string{"A": noise(2, 95_000), "B": noise(3, 95_000)}},
		2:  {"args": []string{noise(4, 130_000), noise(5, 130_000)}},
	} {
		release, deployments := releaseOf(t, types, top)
		entries, written = append(entries, &history.Entry{Release: release}), append(written, deployments)
	}
	for i, entry := range entries {
		if err := checkSizeToGoBack(entry.Release, written[i], entries); err != nil {
			t.Errorf("%d types: %v", len(written[i]), err)
		}
	}
}

func TestAReleaseThatNoRollbackCouldReplaceIsRejected(t *testing.T) {
	earlier, _ := releaseOf(t, 8, map[string]any{"args": []string{noise(1, 65_000)}})
	earlier.Version = "v0"
	release, deployments := releaseOf(t, 5, map[string]any{})
	for i, d := range deployments {
		d.Spec.Template.Annotations = map[string]string{"added-by-a-webhook": noise(byte(i), 120_000)}
	}
	if err := checkSizeToGoBack(release, deployments, nil); err != nil {
		t.Errorf("with no history: %v", err)
	}
	err := checkSizeToGoBack(release, deployments, []*history.Entry{{Release: earlier}})
	if !judge.HasReason(err, judge.Rejected) || !strings.Contains(err.Error(), "beside v0") {
		t.Errorf("got %v", err)
	}
	if err := checkSizeToRestore(earlier, deployments); !judge.HasReason(err, judge.Rejected) {
		t.Errorf("for that rollback, got %v", err)
	}
}
