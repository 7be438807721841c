package e2e

import (
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/pki"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/standin"
)

// canaries are the credentials that a test has planted, by their place.
type canaries map[string]string

func (c canaries) plant(place string) string {
	c[place] = "canary-in-" + place + "-7f3a"
	return c[place]
}

// plantKey makes a line of a real private key the canary, and returns the kubeconfig.
func (c canaries) plantKey(place string, access sandbox.Access) string {
	c[place] = strings.Split(string(access.Certificate.Key), "\n")[2]
	return access.Kubeconfig()
}

// foundIn names the places whose canaries the text holds, plainly or under up to three layers of base64.
func (c canaries) foundIn(text string) (places []string) {
	base64Run := regexp.MustCompile(`[A-Za-z0-9+/]{16,}`)
	layer := text
	for range 3 {
		var next strings.Builder
		for _, run := range base64Run.FindAllString(layer, -1) {
			for offset := range 4 {
				decoded, _ := base64.RawStdEncoding.DecodeString(run[offset:]) // What precedes a fault is enough.
				next.WriteString(string(decoded) + "\n")
			}
		}
		layer = next.String()
		text += "\n" + layer
	}
	for _, place := range slices.Sorted(maps.Keys(c)) {
		if strings.Contains(text, c[place]) {
			places = append(places, place)
		}
	}
	return places
}

// silent runs a job, and looks for the canaries in all that it puts out.
func (c canaries) silent(j *job) result {
	j.t.Helper()
	r, lastWords := j.lastWords()
	outputs := map[string]string{"stdout": r.stdout, "stderr": r.stderr, "exports": r.exports.YAML(), "termination message": lastWords}
	for name, text := range outputs {
		if places := c.foundIn(text); len(places) > 0 {
			j.t.Errorf("%s of `%s` has the credentials of %q", name, j.describe(), places)
		}
	}
	return r
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// plantEverywhere fills each input that may hold a credential. It returns the kubeconfigs among them.
func (c canaries) plantEverywhere(s *seed) (kubeconfigs []string) {
	garden, cluster := s.Garden.User("canary", "system:masters"), s.Cluster.User("canary", "system:masters")
	s.useAccess(garden, cluster)
	kubeconfigs = []string{
		c.plantKey("gardenCluster", garden), c.plantKey("seedCluster", cluster),
		c.plantKey("gardenletKubeconfig", s.GardenletAccess(pki.Year)),
		c.plantKey("seedClientConnection", s.Cluster.User("gardenlet", "system:masters")),
	}
	chart := s.t.TempDir()
	must(s.t, os.CopyFS(chart, fstest.MapFS{
		"Chart.yaml":            {Data: []byte(`{apiVersion: v2, name: canary, version: 1.0.0}`)},
		"templates/secret.yaml": {Data: []byte("apiVersion: v1\nkind: Secret\nmetadata: {name: charted}\ndata:\n  p: {{ b64enc .Values.db.password }}")},
	}))
	s.withBackup().imports.
		Set("bootstrap", "None").Set("gardenletKubeconfig", kubeconfigs[2]).
		Set("componentConfiguration.seedClientConnection.kubeconfig", kubeconfigs[3]).
		Set("seedBackupCredentials.bucket-key", []byte(c.plant("backup"))).
		Set("seedBackupCredentials.stringData.plain", c.plant("backup-stringData")).
		Set("registry", sandbox.Document{"username": "robot", "password": c.plant("registry")}).
		SetYAML("deploymentConfiguration.env", fmt.Sprintf(`[{name: API_TOKEN, value: %s}, {name: HTTPS_PROXY, value: "http://me:%s@127.0.0.1"}]`,
			c.plant("env"), c.plant("proxy-url"))).
		SetYAML("managedResources", fmt.Sprintf(`
- {name: charted, timeout: 1s, chart: %q, values: {db: {password: %s}}}
- name: plain
  timeout: 1s
  manifests:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: default, name: plain}, data: {a: %s}, stringData: {b: %s}}`,
			chart, c.plant("values"), inBase64(c.plant("manifest-data")), c.plant("manifest-stringData")))
	return kubeconfigs
}

func TestNoOutputHasCredentials(t *testing.T) {
	t.Parallel()
	s, c := newLoneSeed(t), canaries{}
	kubeconfigs := c.plantEverywhere(s)
	// The debug level has all that the others have.
	styles := [][]string{{"--log-level=debug"}}
	if long() {
		styles = append(styles, []string{"--log-level=debug", "--log-format=json", "--output=json"},
			[]string{"--output=yaml"}, []string{"--log-level=warn"}, []string{"--log-level=error", "--log-format=json"})
	}
	inEachStyle := func(exit int, subcommand string, flags ...string) (last result) {
		s.t.Helper()
		for _, style := range styles {
			last = c.silent(s.command(subcommand, slices.Concat(flags, style)...)).wantExit(exit)
		}
		return last
	}

	// A pod that prints all it can find.
	gossip := strings.Join(slices.Collect(maps.Values(c)), " ")
	gossip = strings.Replace(gossip, c["proxy-url"], "http://me:"+c["proxy-url"]+"@127.0.0.1", 1) + " " + inBase64("robot:"+c["registry"])
	for _, kubeconfig := range kubeconfigs {
		gossip += " " + inBase64(kubeconfig)
	}

	s.scene("the search finds what is there", func(t *testing.T) {
		if found := c.foundIn(s.imports.YAML()); len(found) != len(c) {
			t.Errorf("the imports have %d canaries, and only %q are found", len(c), found)
		}
	})

	s.scene("before an install", func(*testing.T) {
		for _, subcommand := range []string{"validate", "render", "check", "plan"} {
			inEachStyle(0, subcommand)
		}
	})

	s.scene("when a pod crashes", func(*testing.T) {
		s.StandIn.Play(standin.Behaviour{Crash: &standin.Crash{Log: []string{"I know " + gossip}}})
		inEachStyle(5, "reconcile").wantStderr("I know ")
	})

	s.scene("when an add-on fails", func(*testing.T) {
		s.StandIn.Play(standin.Behaviour{})
		s.awaitRolledOut()
		inEachStyle(5, "reconcile").wantStderr("ManagedResource/")
	})

	s.scene("when the Seed's status quotes them", func(t *testing.T) {
		s.StandIn.Play(standin.Behaviour{FalseConditions: map[gardencorev1beta1.ConditionType]string{
			gardencorev1beta1.SeedSystemComponentsHealthy: "I know " + gossip,
		}})
		eventually(t, "the Seed is unhealthy", func() bool { return standin.CheckSeed(s.seedObject(), s.StandIn.Stats().Leader) != nil })
		inEachStyle(5, "status").wantStderr("I know ")
		s.StandIn.Play(standin.Behaviour{})
	})

	s.scene("when they change", func(*testing.T) {
		old := c
		c = canaries{}
		c.plantEverywhere(s)
		for place, canary := range old {
			c["old "+place] = canary
		}
		s.imports.SetYAML("deploymentConfiguration.env", `[{name: API_TOKEN, value: `+c.plant("new-env")+`}]`).
			Set("seedBackupCredentials.bucket-key", []byte(c.plant("new-backup"))).Delete("managedResources")
		inEachStyle(0, "plan")
		inEachStyle(0, "reconcile")
		inEachStyle(0, "plan", "--delete")
	})

	s.scene("in the other commands", func(t *testing.T) {
		c.silent(s.command("rebootstrap", styles[0]...)).wantExit(3)
		c.silent(s.command("migrate", "--log-level=debug", "--state", filepath.Join(t.TempDir(), "state")))
		values := s.HelmValues().Set("env", s.imports.Get("deploymentConfiguration.env")).
			Set("config.gardenClientConnection.kubeconfig", kubeconfigs[2]).Set("config.seedClientConnection.kubeconfig", kubeconfigs[3])
		c.silent(command(t, "init", "--from-helm-values", tempFile(t, "values.yaml", values.YAML()))).wantExit(0)
	})

	s.scene("in Events", func(t *testing.T) {
		var events corev1.EventList
		must(t, s.Garden.List(t.Context(), &events, client.MatchingFields{"involvedObject.name": s.Name}))
		text := sandbox.Document{"events": events}.YAML()
		if places := c.foundIn(text); len(places) > 0 || !strings.Contains(text, "type: Warning") {
			t.Errorf("want a Warning, and no credentials. Those of %q are in:\n%s", places, text)
		}
	})

	s.scene("on delete", func(*testing.T) { inEachStyle(0, "delete", "--yes") })
}

func TestNoComplaintHasCredentials(t *testing.T) {
	t.Parallel()
	s, c := newLoneSeed(t), canaries{}
	canary := c.plant("the-faulty-input")
	kubeconfig := sandbox.Access{Server: s.GardenAccess.Server, CA: s.GardenAccess.CA, Token: canary}.Kubeconfig()
	withUser := func(user string) string { return strings.Replace(kubeconfig, "token: "+canary, user, 1) }
	kubeconfigs := map[string]string{
		"a bare token":     canary,
		"a syntax error":   withUser(`token: "` + canary),
		"a wrong type":     withUser("token: [" + canary + "]"),
		"no base64":        withUser("client-key-data: " + canary),
		"a program":        withUser("exec: {apiVersion: client.authentication.k8s.io/v1, command: absent, args: [" + canary + "]}"),
		"all in base64":    inBase64(kubeconfig),
		"a duplicated key": withUser("token: " + canary + "\n    token: [" + canary + "]"),
	}
	places := []string{
		"gardenCluster.spec.config.kubeconfig", "seedCluster.spec.config.kubeconfig", "gardenletKubeconfig",
		"componentConfiguration.seedClientConnection.kubeconfig", "componentConfiguration.gardenClientConnection.kubeconfig",
	}
	good := s.withBackup().imports
	fails := func(name string, j func() *job) {
		s.scene(name, func(t *testing.T) {
			s.imports = good.Clone()
			if r := c.silent(j()); r.exit != 2 && r.exit != 4 {
				t.Errorf("exit code %d, want 2 or 4", r.exit)
			}
		})
	}
	plan := func(flags ...string) *job { return s.command("plan", append(flags, "--log-level=debug")...) }

	for i, fault := range slices.Sorted(maps.Keys(kubeconfigs)) {
		for j, place := range places {
			if long() || i%len(places) == j {
				fails(fault+" in "+place, func() *job {
					if s.imports.Set(place, kubeconfigs[fault]); place == "gardenletKubeconfig" {
						s.imports.Set("bootstrap", "None")
					}
					return plan()
				})
			}
		}
		if fault != "a program" && (long() || i%2 == 0) { // A flag's kubeconfig may run one.
			fails(fault+" in a file", func() *job { return plan("--garden-kubeconfig", tempFile(s.t, "kubeconfig", kubeconfigs[fault])) })
		}
	}
	fails("a rejected token", func() *job { s.imports.Set(places[0], kubeconfig); return plan() })
	fails("many faulty fields", func() *job {
		s.imports.SetYAML("seedBackupCredentials", `{a: `+canary+`, stringData: {b: [`+canary+`]}}`).
			SetYAML("registry", `{password: {x: `+canary+`}, pasword: `+canary+`}`).
			SetYAML("deploymentConfiguration.env", `[{name: TOKEN, value: [`+canary+`]}, TOKEN=`+canary+`]`).
			Set("seedCluster", kubeconfig)
		return plan()
	})
	fails("faulty add-ons and variables", func() *job {
		s.imports.SetYAML("registry", `{password: `+canary+`}`).
			SetYAML("deploymentConfiguration.env", `[{name: "", value: `+canary+`}]`).
			SetYAML("managedResources", `[{name: a, values: {password: x`+canary+`}, manifests: [{stringData: {a: `+canary+`}}, `+canary+`]}]`)
		return plan()
	})
	fails("values that a chart refuses", func() *job {
		s.imports.SetYAML("managedResources", `[{name: a, chart: "builtin:shoot-access", values: {token: `+canary+`}}]`)
		return plan()
	})
	for name, line := range map[string]string{
		"an open quote":    `registry: {password: "` + canary,
		"an alias":         `registry: {password: *` + canary + `}`,
		"a tag":            `registry: {password: !` + canary + ` }`,
		"a duplicated key": `registry: {password: ` + canary + `, password: ` + canary + `}`,
	} {
		fails(name+" in the imports", func() *job {
			return command(s.t, "validate", "--log-level=debug", "-f", tempFile(s.t, "imports.yaml", good.YAML()+line))
		})
	}
}
