package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/proxy"
)

// pageExample is the first YAML block of a page in docs, with pairs of old and new text replaced.
func pageExample(t *testing.T, page string, replacements ...string) (example sandbox.Document) {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	must(t, err)
	_, block, _ := strings.Cut(string(text), "```yaml\n")
	block, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatalf("%s has no example", page)
	}
	must(t, yaml.Unmarshal([]byte(strings.NewReplacer(replacements...).Replace(block)), &example))
	return example
}

func TestAClusterFromASecret(t *testing.T) {
	t.Parallel()
	var secret *corev1.Secret
	scenario := scenarios(t, func(t *testing.T) *seed {
		s := newOnePodSeed(t)
		stranger := s.ClusterAccess
		stranger.Certificate = s.GardenAccess.Certificate
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "garden", Name: s.Name}, StringData: map[string]string{
			"kubeconfig": s.ClusterAccess.Kubeconfig(),
			"broken":     "clusters: [{canary-credential",
			"empty":      "",
			"dangling":   "{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: b, user: c}}]}",
			"stranger":   stranger.Kubeconfig(),
		}}
		must(t, s.Garden.Create(t.Context(), secret))
		s.markBaseline()
		s.imports.Delete("seedCluster").Set("seedKubeconfigSecret", sandbox.Document{"name": s.Name})
		return s
	})

	scenario("check says what is wrong", func(_ *testing.T, s *seed) {
		for _, c := range []struct {
			name, key string
			exit      int
			says      string
		}{
			{"absent", "kubeconfig", 2, "the garden has no Secret/garden/absent"},
			{s.Name, "config", 2, `has no key "config"; its keys are ["broken" "dangling" "empty" "kubeconfig" "stranger"]`},
			{s.Name, "broken", 2, `key "broken" of Secret/garden/` + s.Name},
			{s.Name, "empty", 2, `key "empty" of Secret/garden/` + s.Name},
			{s.Name, "dangling", 2, `key "dangling" of Secret/garden/` + s.Name},
			{s.Name, "stranger", 4, "credentials"},
		} {
			s.subtest("with "+c.key, func(t *testing.T, s *seed) {
				s.imports.Set("seedKubeconfigSecret", sandbox.Document{"name": c.name, "key": c.key})
				r := s.run("check").wantExit(c.exit).wantStdout("The garden cluster is ready", "The seed cluster is not ready", c.says)
				if strings.Contains(r.stdout+r.stderr, "canary") {
					t.Error("the error quotes the Secret")
				}
				if c.key == "config" || long() {
					s.reconcile().wantExit(c.exit).wantNoWrites()
				}
			})
		}
	})
	scenario("check reports the cluster's identity", func(t *testing.T, s *seed) {
		var report struct {
			Clusters []struct {
				Cluster, Identity string
				Ready             bool
			}
		}
		must(t, json.Unmarshal([]byte(s.run("check", "-o", "json").wantExit(0).wantNoWrites().stdout), &report))
		want := fmt.Sprintf("{seed %s true}", get[corev1.Namespace](t, s.Cluster, "kube-system").UID)
		if got := fmt.Sprint(report.Clusters[1]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
	scenario("what is unused costs no request", func(t *testing.T, s *seed) {
		unused := []string{"shoots", "credentialsbindings", "secretbindings", "managedresources", "extensions", "clusters"}
		requests := slices.Concat(s.install().requests, s.reconcile().wantExit(0).wantNoWrites().requests)
		if needless := requests.Where(func(r proxy.Request) bool { return slices.Contains(unused, r.Resource) }); len(needless) > 0 {
			t.Errorf("needless requests:\n%s", needless)
		}
	})
	scenario("delete keeps the Secret", func(t *testing.T, s *seed) {
		s.install()
		s.delete().wantExit(0)
		s.wantNothingLeft()
		if get[corev1.Secret](t, s.Garden, "garden/"+s.Name).ResourceVersion != secret.ResourceVersion {
			t.Error("the Secret has changed")
		}
	})
}

func TestRegisterOnly(t *testing.T) {
	t.Parallel()
	scenario := scenarios(t, func(t *testing.T) *seed {
		s := newSeed(t).withBackup()
		s.descriptor = nil
		s.imports.Delete("seedCluster").Set("registerOnly", true)
		return s
	})

	scenario("it creates the Seed and its backup Secret alone", func(t *testing.T, s *seed) {
		backup := "garden/" + s.BackupSecret()
		s.run("status").wantExit(5).wantStderr("the Seed is not registered")
		s.run("plan", "--exit-code").wantExit(6).wantNoWrites().wantStdout("Seed/"+s.Name, "Secret/"+backup)
		r := s.install()
		want := []string{"garden: patch secrets/" + backup, "garden: create seeds/" + s.Name}
		if got := withoutEvents(r.writes()).Strings(); !slices.Equal(got, want) {
			t.Errorf("wrote %q, want %q", got, want)
		}
		if r.exports.Get("state") != "Registered" {
			t.Errorf("the exports are %v", r.exports)
		}
		s.reconcile().wantExit(0).wantNoWrites()
		s.run("status").wantExit(0)
	})
	scenario("it updates both", func(t *testing.T, s *seed) {
		s.install()
		backup := "garden/" + s.BackupSecret()
		s.imports.Set("componentConfiguration.seedConfig.metadata.labels.tier", "gold").Set("seedBackupCredentials.bucket-key", []byte("rotated"))
		s.install()
		if s.seedObject().Labels["tier"] != "gold" || string(get[corev1.Secret](t, s.Garden, backup).Data["bucket-key"]) != "rotated" {
			t.Error("the change has not arrived")
		}
		s.imports.Delete("componentConfiguration.seedConfig.metadata.labels")
		s.install()
		if labels := s.seedObject().Labels; labels["tier"] != "" {
			t.Errorf("the labels are still %v", labels)
		}
		s.reconcile().wantExit(0).wantNoWrites()
	})
	scenario("it deletes both", func(_ *testing.T, s *seed) {
		s.install()
		s.delete().wantExit(0)
		s.wantNothingLeft()
		s.delete().wantExit(0).wantNoWrites()
	})
	scenario("a killed run is finished by the next", func(t *testing.T, s *seed) {
		s.delete().wantExit(0)
		s.operation("RECONCILE").killAfterWrite(1).wantExit(-1)
		s.install()
		get[gardencorev1beta1.Seed](t, s.Garden, s.Name)
		s.operation("DELETE").killAfterWrite(2).wantExit(-1)
		s.delete().wantExit(0)
		s.wantNothingLeft()
	})
}

func withoutEvents(requests proxy.Requests) proxy.Requests {
	return requests.Where(func(r proxy.Request) bool { return r.Resource != "events" })
}
