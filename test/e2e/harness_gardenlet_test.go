package e2e

import (
	"net"
	"strings"
	"testing"
	"time"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/standin"
)

const (
	storedKubeconfigKey = "garden/gardenlet-kubeconfig"
	gardenAddressPath   = "componentConfiguration.gardenClientConnection.gardenClusterAddress"
	seedConfigPath      = "componentConfiguration.seedConfig"
)

// wantNothingToDo checks that the Seed is healthy, and that one more run has nothing to do.
func (s *seed) wantNothingToDo() {
	s.t.Helper()
	started := s.StandIn.Stats().PodsStarted
	s.reconcile().wantExit(0).wantNoWrites()
	s.wantPodsStarted(started, 0)
	must(s.t, s.AwaitHealthy(s.t.Context()))
}

// wantPodsStarted checks how many pods have started since the stand-in's count stood at before.
func (s *seed) wantPodsStarted(before, want int) {
	s.t.Helper()
	if got := s.StandIn.Stats().PodsStarted - before; got != want {
		s.t.Errorf("%d pods have started, want %d", got, want)
	}
}

// playWhere gives a behaviour to the gardenlets whose configuration matches. The others are healthy.
func (s *seed) playWhere(b standin.Behaviour, matches func(*gardenletconfigv1alpha1.GardenletConfiguration) bool) {
	s.StandIn.PlayEach(func(pod standin.Pod) standin.Behaviour {
		if matches(pod.Config) {
			return b
		}
		return standin.Behaviour{}
	})
}

func (s *seed) storedKubeconfig() string {
	s.t.Helper()
	return string(get[corev1.Secret](s.t, s.Cluster, storedKubeconfigKey).Data["kubeconfig"])
}

func (s *seed) storedAccess() *rest.Config {
	s.t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(s.storedKubeconfig()))
	must(s.t, err)
	return config
}

func (s *seed) storeKubeconfig(content string) {
	s.t.Helper()
	edit(s.t, s.Cluster, storedKubeconfigKey, func(secret *corev1.Secret) { secret.Data["kubeconfig"] = []byte(content) })
}

// crashWithKubeconfig leaves the gardenlet crashing on a kubeconfig, as if that had been so for an hour.
func (s *seed) crashWithKubeconfig(kubeconfig string) {
	s.t.Helper()
	s.storeKubeconfig(kubeconfig)
	s.crashOnRestart()
}

// crashOnRestart replaces the pods, waits until the new ones have crashed, and ages the Seed's Lease.
func (s *seed) crashOnRestart() {
	s.t.Helper()
	crashes := s.StandIn.Stats().Crashes
	must(s.t, s.Cluster.DeleteAllOf(s.t.Context(), &corev1.Pod{}, client.InNamespace("garden")))
	eventually(s.t, "the gardenlet crashes", func() bool { return s.StandIn.Stats().Crashes > crashes })
	s.ageSeedLease()
}

func (s *seed) ageSeedLease() {
	s.t.Helper()
	edit(s.t, s.Garden, "gardener-system-seed-lease/"+s.Name, func(lease *coordinationv1.Lease) {
		lease.Spec.RenewTime = new(metav1.NewMicroTime(time.Now().Add(-time.Hour)))
	})
}

// deadAddress is an address that hangs up on everyone, until the test ends.
func deadAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_ = connection.Close()
		}
	}()
	return "https://" + listener.Addr().String()
}

// awaitRolledOut returns when a pod of the Deployment's latest template has reported a healthy Seed.
func (s *seed) awaitRolledOut() {
	s.t.Helper()
	eventually(s.t, "the rollout is complete", func() bool {
		d := s.deployment()
		return d.Status.ObservedGeneration == d.Generation && d.Status.Replicas == 1 && d.Status.UpdatedReplicas == 1 && d.Status.ReadyReplicas == 1
	})
	must(s.t, s.AwaitHealthy(s.t.Context()))
}

func (s *seed) stopGardenlet() {
	s.t.Helper()
	s.scaleGardenlet(0)
	eventually(s.t, "the gardenlet stops", func() bool { return s.StandIn.Stats().Leader == "" && s.deployment().Status.Replicas == 0 })
}

func (s *seed) scaleGardenlet(replicas int32) {
	s.t.Helper()
	edit(s.t, s.Cluster, "garden/gardenlet", func(d *appsv1.Deployment) { d.Spec.Replicas = &replicas })
}

// makeUnhealthy has the gardenlet set a condition to False, and returns once the Seed says so.
func (s *seed) makeUnhealthy(message string) {
	s.t.Helper()
	s.failConditions(map[gardencorev1beta1.ConditionType]string{gardencorev1beta1.SeedSystemComponentsHealthy: message})
}

// failConditions is makeUnhealthy for any conditions, each with its message.
func (s *seed) failConditions(messages map[gardencorev1beta1.ConditionType]string) {
	s.t.Helper()
	s.StandIn.Play(standin.Behaviour{FalseConditions: messages})
	for name, message := range messages {
		eventually(s.t, "the Seed has the message of "+string(name), func() bool {
			condition := v1beta1helper.GetCondition(s.seedObject().Status.Conditions, name)
			return condition != nil && strings.Contains(condition.Message, message)
		})
	}
}
