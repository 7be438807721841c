package e2e

import (
	"fmt"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/standin"
)

// These know only what is in the clusters, and so serve for either gardenlet.

// installUnlessRunning spares a scenario that needs any running gardenlet the restart that its own inputs might cause.
func (s *seed) installUnlessRunning() {
	s.t.Helper()
	if find[appsv1.Deployment](s.t, s.Cluster, "garden/gardenlet") == nil {
		s.install()
	}
}

// await is eventually, with the time that the seed's gardenlet needs.
func (s *seed) await(what string, holds func() bool) {
	s.t.Helper()
	must(s.t, s.Eventually(s.t.Context(), func() error {
		if !holds() {
			return fmt.Errorf("want that %s", what)
		}
		return nil
	}))
}

// gardenletPods returns those that are not being deleted.
func (s *seed) gardenletPods() []corev1.Pod {
	var pods corev1.PodList
	if err := s.Cluster.List(s.t.Context(), &pods, client.InNamespace("garden"), client.MatchingLabels{"role": "gardenlet"}); err != nil {
		s.t.Error(err)
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

// runningContainers names each gardenlet's pod and its count of restarts.
func (s *seed) runningContainers() (names []string) {
	for _, pod := range s.gardenletPods() {
		for _, container := range pod.Status.ContainerStatuses {
			names = append(names, fmt.Sprint(pod.Name, " after ", container.RestartCount, " restarts"))
		}
	}
	return names
}

// wantHealthyNow does not wait: it checks the promise of exit 0. It returns the pod that has reported.
func (s *seed) wantHealthyNow() *corev1.Pod {
	s.t.Helper()
	leader, err := s.Leader(s.t.Context())
	must(s.t, err)
	must(s.t, standin.CheckSeed(s.seedObject(), leader))
	return get[corev1.Pod](s.t, s.Cluster, "garden/"+leader)
}

// wantNoChange checks that one more run writes nothing and restarts nothing.
func (s *seed) wantNoChange() result {
	s.t.Helper()
	before := s.runningContainers()
	r := s.reconcile().wantExit(0).wantNoWrites()
	if diff := cmp.Diff(before, s.runningContainers()); diff != "" {
		s.t.Errorf("the gardenlet's pods (-before +after):\n%s", diff)
	}
	return r
}

// awaitError returns when the gardenlet has failed at the Seed's current generation.
func (s *seed) awaitError() {
	s.t.Helper()
	s.await("the Seed's last operation is an Error", func() bool {
		seed := find[gardencorev1beta1.Seed](s.t, s.Garden, s.Name)
		return seed != nil && seed.Status.ObservedGeneration == seed.Generation &&
			seed.Status.LastOperation != nil && seed.Status.LastOperation.State == gardencorev1beta1.LastOperationStateError
	})
}

// wantLeft checks the leftovers, once the garbage collectors have had their time.
func (s *seed) wantLeft(want ...string) {
	s.t.Helper()
	must(s.t, sandbox.Eventually(s.t.Context(), func() error {
		if diff := cmp.Diff(want, s.leftovers()); diff != "" {
			return fmt.Errorf("left behind (-want +got):\n%s", diff)
		}
		return nil
	}))
}
