package e2e

import (
	"slices"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/proxy"
)

func retryAfterAnError(t *testing.T, s *seed) {
	s.install()
	before := s.runningContainers()
	mend, err := s.DenyGardenlet(t.Context(), corev1.Resource("namespaces"))
	must(t, err)
	// Each failure doubles the gardenlet's pause, so after these it will not try again for minutes.
	for range 16 {
		edit(t, s.Garden, s.Name, func(seed *gardencorev1beta1.Seed) {
			metav1.SetMetaDataAnnotation(&seed.ObjectMeta, "gardener.cloud/operation", "reconcile")
		})
		s.awaitError()
	}
	wantOneRequest := func(r result) {
		t.Helper()
		onSeed := r.writes().Where(func(r proxy.Request) bool { return r.Resource == "seeds" })
		if diff := cmp.Diff([]string{"garden: patch seeds/" + s.Name}, onSeed.Strings()); diff != "" {
			t.Errorf("writes to the Seed (-want +got):\n%s", diff)
		}
	}

	wantOneRequest(s.reconcile().wantExit(5).wantStderr("denied by the sandbox"))
	must(t, mend())
	wantOneRequest(s.reconcile().wantExit(0))
	if s.wantHealthyNow(); !slices.Equal(before, s.runningContainers()) {
		t.Errorf("the pods %q have become %q", before, s.runningContainers())
	}
}

func replaceDeadCredentials(t *testing.T, s *seed) {
	s.install()
	expired := s.GardenletAccess(-time.Hour).Kubeconfig()
	s.storeKubeconfig(expired)
	must(t, s.Cluster.DeleteAllOf(t.Context(), &corev1.Pod{}, client.InNamespace("garden"), client.MatchingLabels{"role": "gardenlet"}))
	s.await("the gardenlet crashes", func() bool {
		return slices.ContainsFunc(s.gardenletPods(), func(pod corev1.Pod) bool {
			return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].RestartCount > 0
		})
	})

	s.reconcile().wantExit(0).wantStderr("the gardenlet's certificate expired at")
	if s.wantHealthyNow(); s.storedKubeconfig() == expired {
		t.Error("the expired kubeconfig is still there")
	}
	s.wantNoCertificateRequest()
	s.wantNoChange()
}

// At its start the gardenlet rewrites its kubeconfig Secret to trust the garden's own CA alone, and drops any other key.
func moveToAPublicAddress(t *testing.T, s *seed) {
	s.install()
	working, original := s.storedKubeconfig(), s.imports.Clone()
	public, err := s.PublicGardenAddress()
	must(t, err)
	s.imports.Set("gardenCluster", sandbox.Target("garden", public)).Set(gardenAddressPath, public.Server)

	s.reconcile().wantRefusedBy("garden-ca").wantStderr(public.Server)

	s.reconcile("--skip-check", "garden-ca").wantExit(5).wantStderr("the old kubeconfig is back")
	s.wantStoredAlone(working)

	s.imports = original
	s.install()
	s.wantHealthyNow()
	s.wantStoredAlone(working)
}
