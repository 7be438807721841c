package e2e

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/standin"
)

const (
	storedKubeconfigKey = "garden/gardenlet-kubeconfig"
	gardenAddressPath   = "componentConfiguration.gardenClientConnection.gardenClusterAddress"
	seedConfigPath      = "componentConfiguration.seedConfig"
)

// newLoneSeed is newSeed for a gardenlet of one pod, in a namespace that is there before and so is not waited for.
func newLoneSeed(t *testing.T) *seed {
	t.Helper()
	s := newSeed(t)
	s.imports.Set("deploymentConfiguration.replicaCount", 1).Set("timeout", "90s")
	must(t, s.Cluster.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "garden"}}))
	s.clusterBefore["namespaces/garden"] = s.clusterBefore["namespaces/default"]
	return s
}

// scene is a subtest that starts from what the one before it left, so the story ends with the first that fails.
func (s *seed) scene(name string, play func(t *testing.T)) {
	story := s.t
	passed := story.Run(name, func(t *testing.T) {
		s.t = t
		defer func() { s.t = story }()
		play(t)
	})
	if !passed {
		story.FailNow()
	}
}

// wantSettled checks that the Seed is healthy, and that one more run has nothing to do.
func (s *seed) wantSettled() {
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

// cutOff leaves the gardenlet crashing on a kubeconfig, as if that had been so for an hour.
func (s *seed) cutOff(kubeconfig string) {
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

// deadEnd is an address that hangs up on everyone, until the test ends.
func deadEnd(t *testing.T) string {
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

// lastWords runs a job that fails, and returns its termination message too.
func (j *job) lastWords() (result, string) {
	j.t.Helper()
	path := filepath.Join(j.t.TempDir(), "termination-log")
	j.Args = append(j.Args, "--termination-log", path)
	r := j.run()
	message, _ := os.ReadFile(path) // A job that succeeds leaves none.
	return r, string(message)
}

// wantTimeout runs an operation that cannot succeed, and checks that its failure names each text.
func (s *seed) wantTimeout(operation string, texts ...string) {
	s.t.Helper()
	s.wantTimeoutOf(func(timeout string) *job { return s.operation(operation, "--timeout", timeout) }, texts...)
}

// wantAddonTimeout is wantTimeout for the own timeout of one of the imports' add-ons.
func (s *seed) wantAddonTimeout(addon sandbox.Document, texts ...string) result {
	s.t.Helper()
	return s.wantTimeoutOf(func(timeout string) *job {
		addon.Set("timeout", timeout)
		return s.operation("RECONCILE")
	}, append(texts, "give this add-on a longer timeout")...)
}

// wantTimeoutOf doubles the timeout until the job gets as far as the texts, since a busy machine may use up a short one before.
func (s *seed) wantTimeoutOf(prepare func(timeout string) *job, texts ...string) result {
	s.t.Helper()
	for timeout := 2 * time.Second; ; timeout *= 2 {
		r, message := prepare(timeout.String()).lastWords()
		lacking := slices.DeleteFunc(append(texts, "timed out", "Remedy: "), func(text string) bool { return strings.Contains(message, text) })
		if len(lacking) == 0 {
			s.t.Log(message)
			return r.wantExit(5)
		}
		if r.exit == 0 || timeout > 30*time.Second {
			s.t.Fatalf("exit code %d, and the failure lacks %q:\n%s", r.exit, lacking, message)
		}
	}
}
