//go:build long

package sandbox_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

var landscape *sandbox.Landscape

func TestMain(m *testing.M) {
	var err error
	if landscape, err = sandbox.Start(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer landscape.Stop()
	m.Run()
}

func TestHelmInstallsAHealthySeedThatCanBeDeleted(t *testing.T) {
	ctx, s := t.Context(), lease(t)
	must(t, s.Garden.ApplyYAML(ctx, `{apiVersion: v1, kind: Secret, metadata: {namespace: garden, name: `+s.BackupSecret()+`}}`))

	must(t, s.InstallWithHelm(ctx, s.HelmValues().Set("config.seedConfig.spec.backup", s.Backup())))

	if stats := s.StandIn.Stats(); stats.PodsStarted != 2 || stats.Bootstraps != 1 || stats.Crashes != 0 {
		t.Errorf("got %+v, want two pods, one bootstrap and no crash", stats)
	}
	if writes := s.Traffic.Requests().Writes().Strings(); !slices.Contains(writes, "seed: patch deployments/garden/gardenlet") ||
		slices.ContainsFunc(writes, func(write string) bool { return strings.HasPrefix(write, "garden:") }) {
		t.Errorf("want Helm's writes and not the gardenlet's, got %q", writes)
	}

	must(t, s.Garden.Delete(ctx, &gardencorev1beta1.Seed{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}))

	must(t, sandbox.Eventually(ctx, func() error {
		objects, err := s.GardenObjects(ctx)
		left := slices.DeleteFunc(objects.Keys(), func(key string) bool { return strings.HasPrefix(key, "events/") })
		if diff := cmp.Diff([]string{"secrets/garden/" + s.BackupSecret()}, left); err == nil && diff != "" {
			return fmt.Errorf("the garden holds (-want +got):\n%s", diff)
		}
		return err
	}))
}

// lease also checks that the cluster is pristine, whatever the last test did to it.
func lease(t *testing.T) *sandbox.Seed {
	t.Helper()
	s, err := landscape.Lease(t.Context(), sandbox.UniqueName())
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.Node.Log())
		}
		must(t, s.Release(context.Background()))
	})
	objects, err := s.Cluster.Objects(t.Context())
	must(t, err)
	if diff := cmp.Diff([]string{"nodes/sandbox"}, objects.Without(s.Cluster.Pristine()).Keys()); diff != "" {
		t.Fatalf("the leased cluster holds (-want +got):\n%s", diff)
	}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
