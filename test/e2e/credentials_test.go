package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/pki"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/proxy"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/standin"
)

const stampAnnotation = "gardenlet.gardener.landscaper.gardener.cloud/kubeconfig-stamp"

func TestDeadCredentialsAreReplaced(t *testing.T) {
	t.Parallel()
	s := newLoneSeed(t)

	s.scene("a bootstrap token that expired unused", func(t *testing.T) {
		s.StandIn.Play(standin.Behaviour{Silent: true})
		s.wantTimeout("RECONCILE", "the Seed is not registered yet")
		key := "kube-system/bootstrap-token-" + s.BootstrapTokenID()
		edit(t, s.Garden, key, func(token *corev1.Secret) {
			token.Data["expiration"] = []byte(time.Now().Add(-time.Hour).UTC().Format(time.RFC3339))
		})
		s.StandIn.Play(standin.Behaviour{})
		eventually(t, "the gardenlet fails with that token", func() bool { return s.StandIn.Stats().Crashes > 0 })

		s.reconcile().wantExit(0)
		if find[corev1.Secret](t, s.Garden, key) != nil {
			t.Error("the token is still there")
		}
		s.wantSettled()
	})

	otherCA := s.GardenletAccess(pki.Year)
	otherCA.CA = pki.NewCA("retired").Cert
	for _, dead := range []struct{ name, kubeconfig, reason string }{
		{"expired", s.GardenletAccess(-time.Hour).Kubeconfig(), "the gardenlet's certificate expired at"},
		{"unreadable", "{ no kubeconfig", "the gardenlet's kubeconfig is unreadable"},
		{"rejected", s.ForeignGardenletAccess().Kubeconfig(), "rejects its certificate"},
		{"with a CA that the garden has left", otherCA.Kubeconfig(), "it does not trust " + otherCA.Server},
	} {
		s.scene(dead.name, func(t *testing.T) {
			s.cutOff(dead.kubeconfig)
			before := s.StandIn.Stats()
			r := s.reconcile().wantExit(0).wantStderr(dead.reason)

			onSecret := r.writes().Where(func(r proxy.Request) bool { return r.Name == "gardenlet-kubeconfig" }).Strings()
			if diff := cmp.Diff([]string{"seed: patch secrets/" + storedKubeconfigKey}, onSecret); diff != "" {
				t.Errorf("the kubeconfig is not replaced in one write (-want +got):\n%s", diff)
			}
			s.wantPodsStarted(before.PodsStarted, 1)
			s.wantNoCertificateRequest()
			s.wantSettled()
		})
	}

	s.scene("missing", func(t *testing.T) {
		must(t, s.Cluster.Delete(t.Context(), get[corev1.Secret](t, s.Cluster, storedKubeconfigKey)))
		s.crashOnRestart()
		r := s.reconcile().wantExit(0).wantStderr("the gardenlet has no kubeconfig")
		byTheJob := r.writes().Where(func(r proxy.Request) bool { return r.Name == "gardenlet-kubeconfig" })
		if len(byTheJob) > 0 || len(s.storedAccess().CertData) == 0 {
			t.Errorf("the gardenlet has not bootstrapped itself:\n%s", byTheJob)
		}
		s.wantSettled()
	})

	s.scene("expired, while the Seed still looks healthy", func(t *testing.T) {
		expired := s.GardenletAccess(-time.Hour).Kubeconfig()
		s.storeKubeconfig(expired)
		s.reconcile().wantExit(0).wantStderr("expired at")
		if s.storedKubeconfig() == expired {
			t.Error("the expired kubeconfig is still there")
		}
	})

	s.scene("DELETE repairs them first", func(*testing.T) {
		s.cutOff(s.ForeignGardenletAccess().Kubeconfig())
		s.delete().wantExit(0).wantStderr("Bringing the gardenlet back to work")
		s.wantNothingLeft()
	})
}

func (s *seed) wantNoCertificateRequest() {
	s.t.Helper()
	if find[certificatesv1.CertificateSigningRequest](s.t, s.Garden, "seed-csr-landscaper-gardenlet-"+s.Name) != nil {
		s.t.Error("the job has left its CertificateSigningRequest")
	}
}

func (s *seed) wantStoredAlone(kubeconfig string) {
	s.t.Helper()
	data := get[corev1.Secret](s.t, s.Cluster, storedKubeconfigKey).Data
	if len(data) != 1 || string(data["kubeconfig"]) != kubeconfig {
		s.t.Errorf("the Secret has %d keys, and want just the expected kubeconfig", len(data))
	}
}

// silenceAt makes the gardenlets that are configured with an address hang, as behind a firewall that drops packets.
func (s *seed) silenceAt(address string) {
	s.playWhere(standin.Behaviour{Silent: true}, func(config *gardenletconfigv1alpha1.GardenletConfiguration) bool {
		return config.GardenClientConnection != nil && ptr.Deref(config.GardenClientConnection.GardenClusterAddress, "") == address
	})
}

func TestTheGardenMoves(t *testing.T) {
	t.Parallel()
	s := newLoneSeed(t)
	s.install()
	second, err := s.Proxy("garden", s.Garden.Cluster)
	must(t, err)

	s.scene("to an address that works", func(t *testing.T) {
		started := s.StandIn.Stats().PodsStarted
		s.imports.Set(gardenAddressPath, second.URL)
		s.reconcile().wantExit(0).wantStderr("the garden's address changes from " + s.GardenAccess.Server + " to " + second.URL)
		if got := s.storedAccess().Host; got != second.URL {
			t.Errorf("the kubeconfig leads to %s, want %s", got, second.URL)
		}
		s.wantStoredAlone(s.storedKubeconfig())
		s.wantPodsStarted(started, 1)
		s.wantSettled()
	})
	working := s.storedKubeconfig()

	s.scene("to a server that is not the garden", func(*testing.T) {
		started := s.StandIn.Stats().PodsStarted
		s.imports.Set(gardenAddressPath, s.ClusterAccess.Server)
		s.reconcile().wantExit(5).wantStderr("the gardenlet's kubeconfig stays as it was", "it does not trust "+s.ClusterAccess.Server)
		s.wantStoredAlone(working)
		s.wantNoCertificateRequest()
		s.wantPodsStarted(started, 0)
	})

	if long() { // The stand-in takes half a minute to give up on a dead address.
		s.scene("to an address on which the pods crash", func(t *testing.T) {
			address := deadEnd(t)
			s.imports.Set(gardenAddressPath, address)
			s.reconcile().wantExit(5).wantStderr("no pod reached the garden at "+address+", so the old kubeconfig is back", "Its last log lines")
			s.wantStoredAlone(working)
			s.awaitRolledOut()
		})
	}

	s.scene("to an address on which the pods hang", func(t *testing.T) {
		address := deadEnd(t)
		s.silenceAt(address)
		s.imports.Set(gardenAddressPath, address)
		s.wantTimeout("RECONCILE", "no pod reached the garden at "+address+", so the old kubeconfig is back")
		s.wantStoredAlone(working)
	})

	s.scene("and the old input works again", func(*testing.T) {
		s.imports.Set(gardenAddressPath, second.URL)
		s.reconcile().wantExit(0)
		s.wantStoredAlone(working)
		s.wantSettled()
	})

	if long() { // The stand-in takes half a minute to give up on a dead address.
		s.scene("unreachable from the job is not dead", func(t *testing.T) {
			s.imports.Delete(gardenAddressPath)
			s.install()
			unreachable := s.GardenletAccess(pki.Year).Via(deadEnd(t)).Kubeconfig()
			s.cutOff(unreachable)
			s.reconcile().wantExit(5).wantStderr("cannot be tried from here").wantNoWrites()
			s.wantStoredAlone(unreachable)
		})
	}

	s.scene("a repair that gets no certificate changes nothing", func(t *testing.T) {
		expired := s.GardenletAccess(-time.Hour).Kubeconfig()
		s.storeKubeconfig(expired)
		must(t, s.WithholdApproval(t.Context()))
		s.useAccess(s.Garden.User("admin-of-"+s.Name, "system:masters"), s.ClusterAccess)
		generation := s.deployment().Generation

		s.wantTimeout("RECONCILE", "the gardenlet's kubeconfig stays as it was", "CertificateSigningRequest seed-csr-", "is not approved")
		s.wantStoredAlone(expired)
		if s.deployment().Generation != generation {
			t.Error("the Deployment has changed")
		}
	})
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

// wantRebootstrap runs rebootstrap with two kubeconfigs, and checks that it changes the credentials and nothing else.
func (s *seed) wantRebootstrap(flags ...string) {
	s.t.Helper()
	before, started := s.deployment(), s.StandIn.Stats().PodsStarted
	old := find[corev1.Secret](s.t, s.Cluster, storedKubeconfigKey)
	r := s.bareCommand(slices.Concat([]string{"rebootstrap"}, s.kubeconfigFlags(), flags)...).run().wantExit(0).wantStdout(s.Name)

	if old != nil && string(old.Data["kubeconfig"]) == s.storedKubeconfig() {
		s.t.Error("the kubeconfig is the old one")
	}
	must(s.t, s.AwaitHealthy(s.t.Context()))
	s.wantPodsStarted(started, int(*before.Spec.Replicas))
	s.wantNoCertificateRequest()
	if others := r.writes().Where(func(r proxy.Request) bool {
		return !slices.Contains([]string{"certificatesigningrequests", "events"}, r.Resource) &&
			!slices.Contains([]string{"secrets/" + storedKubeconfigKey, "deployments/garden/gardenlet"}, r.Object())
	}); len(others) > 0 {
		s.t.Errorf("rebootstrap has also written:\n%s", others)
	}
	unstamped := func(d *appsv1.Deployment) []any {
		delete(d.Spec.Template.Annotations, stampAnnotation)
		return []any{d.Labels, d.Spec}
	}
	if diff := cmp.Diff(unstamped(before), unstamped(s.deployment())); diff != "" {
		s.t.Errorf("the Deployment has changed (-before +after):\n%s", diff)
	}
}

func TestRebootstrapOurGardenlet(t *testing.T) {
	t.Parallel()
	s := newLoneSeed(t)
	rebootstrap := func(flags ...string) result {
		return s.bareCommand(slices.Concat([]string{"rebootstrap"}, s.kubeconfigFlags(), flags)...).run()
	}
	rebootstrap().wantExit(5).wantStderr("the seed cluster has no Deployment/garden/gardenlet").wantNoWrites()
	s.install()
	rebootstrap("--garden-address", "garden.invalid").wantExit(2).wantStderr("https://").wantNoWrites()

	s.scene("with an expired certificate", func(*testing.T) {
		s.cutOff(s.GardenletAccess(-time.Hour).Kubeconfig())
		s.wantRebootstrap()
		s.wantSettled()
	})

	second, err := s.Proxy("garden", s.Garden.Cluster)
	must(t, err)
	s.scene("to another address", func(t *testing.T) {
		s.wantRebootstrap("--garden-address", second.URL)
		if got := s.storedAccess().Host; got != second.URL {
			t.Errorf("the kubeconfig leads to %s, want %s", got, second.URL)
		}
		s.wantStoredAlone(s.storedKubeconfig())
		s.wantSettled()
	})

	s.scene("it keeps an address that is not the job's", func(t *testing.T) {
		s.wantRebootstrap()
		if got := s.storedAccess().Host; got != second.URL {
			t.Errorf("the kubeconfig leads to %s, want %s", got, second.URL)
		}
	})

	s.scene("and DELETE starts a stopped gardenlet", func(*testing.T) {
		s.stopGardenlet()
		s.delete().wantExit(0).wantStderr("Bringing the gardenlet back to work")
		s.wantNothingLeft()
	})
}

func (s *seed) stopGardenlet() {
	s.t.Helper()
	edit(s.t, s.Cluster, "garden/gardenlet", func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) })
	eventually(s.t, "the gardenlet stops", func() bool { return s.StandIn.Stats().Leader == "" && s.deployment().Status.Replicas == 0 })
}

// Gardener's controllers take bootstrapKubeconfig out of the configuration, so this gardenlet cannot help itself.
func TestRebootstrapGardenersGardenlet(t *testing.T) {
	t.Parallel()
	s := newLoneSeed(t)
	must(t, s.Cluster.ApplyYAML(t.Context(), sandbox.Document{"apiVersion": "v1", "kind": "Secret"}.
		Set("metadata", sandbox.Document{"namespace": "garden", "name": "gardenlet-kubeconfig"}).
		Set("stringData.kubeconfig", s.GardenletAccess(pki.Year).Kubeconfig()).YAML()))

	values := s.HelmValues().Set("replicaCount", 1).Delete("config.gardenClientConnection.bootstrapKubeconfig").
		Set("selfUpgrade.deployment.helm.ociRepository.ref", "registry.example.com/charts/gardenlet:"+sandbox.GardenerVersion)
	chart, err := sandbox.GardenletChart()
	must(t, err)
	template, err := s.Helm(t.Context(), "template", "gardenlet", chart, "--values", tempFile(t, "values.yaml", values.YAML()))
	must(t, err)
	manifests, err := template.Output()
	must(t, err)
	must(t, s.Cluster.ApplyYAML(t.Context(), strings.TrimPrefix(string(manifests), "---\n")))
	must(t, s.AwaitHealthy(t.Context()))
	s.reconcile().wantExit(3).wantStderr("Gardenlet/garden/" + s.Name + " exists in the garden").wantNoWrites()

	must(t, s.Cluster.Delete(t.Context(), get[corev1.Secret](t, s.Cluster, storedKubeconfigKey)))
	s.crashOnRestart()
	s.wantRebootstrap()
}
