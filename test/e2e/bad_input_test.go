package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/pki"
)

// testdataDocument reads a file of testdata, with each old text replaced by the new one after it.
func testdataDocument(t *testing.T, name string, oldNew ...string) (document sandbox.Document) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	must(t, yaml.Unmarshal([]byte(strings.NewReplacer(oldNew...).Replace(string(text))), &document))
	return document
}

func TestBadInputAndDeadClusters(t *testing.T) {
	t.Parallel()
	s := newSeed(t)
	s.subtest("bad input is exit 2", testBadInput)
	s.subtest("a cluster out of reach is exit 4", testDeadClusters)
	if writes := s.Traffic.Requests().Writes(); len(writes) > 0 {
		t.Errorf("want no writes, got:\n%s", writes)
	}
}

func testBadInput(t *testing.T, s *seed) {
	const spec = "componentConfiguration.seedConfig.spec"
	marker := filepath.Join(t.TempDir(), "ran")
	withUser := func(user sandbox.Document) sandbox.Document {
		return sandbox.Document{}.SetYAML("kubeconfig", s.ClusterAccess.Kubeconfig()).
			Set("kubeconfig.users", []sandbox.Document{{"name": "sandbox", "user": user}})
	}
	program := sandbox.Document{"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "/usr/bin/touch", "args": []string{marker}}

	for name, c := range map[string]struct {
		env  string
		set  map[string]any
		edit func(*seed)
		want []string
	}{
		"no operation":         {env: "OPERATION=", want: []string{"Usage:", "OPERATION is not set"}},
		"an unknown operation": {env: "OPERATION=reconcile", want: []string{`OPERATION is "reconcile"`, "RECONCILE or DELETE"}},
		"no imports":           {env: "IMPORTS_PATH=", want: []string{"there are no imports", "IMPORTS_PATH"}},
		"a missing file":       {env: "IMPORTS_PATH=" + filepath.Join(t.TempDir(), "gone.yaml"), want: []string{"gone.yaml", "no such file"}},
		"an empty file":        {env: "IMPORTS_PATH=" + tempFile(t, "blank.yaml", ""), want: []string{"blank.yaml", "empty"}},
		"nowhere to export to": {env: "EXPORTS_PATH=" + t.TempDir(), want: []string{"the exports cannot be written"}},
		"a broken TARGET_PATH": {env: "TARGET_PATH=" + tempFile(t, "target.json", `{"content": 1}`), want: []string{"Target", "content"}},
		"misspelt fields": {
			set:  map[string]any{"timout": "1m", "deploymentConfiguration.replicas": 1, spec + ".provider.regoin": "x"},
			want: []string{"timout", "deploymentConfiguration.replicas", spec + ".provider.regoin"},
		},
		"values that Gardener rejects": {
			set:  map[string]any{"componentConfiguration.logLevel": "loud", spec + ".networks.pods": "10/8", "deploymentConfiguration.replicaCount": -1},
			want: []string{"componentConfiguration.logLevel", spec + ".networks.pods", "deploymentConfiguration.replicaCount"},
		},
		"a misindented field beside a missing one": {
			set:  map[string]any{"componentConfiguration.seedConfig.backup": s.Backup()},
			edit: func(s *seed) { s.imports.Delete(spec + ".ingress") },
			want: []string{"componentConfiguration.seedConfig.backup", "spec.ingress"},
		},
		"no descriptor": {edit: func(s *seed) { s.descriptor = nil }, want: []string{"image", "descriptor"}},
		"a descriptor with no image": {
			edit: func(s *seed) {
				s.descriptor = testdataDocument(s.t, "descriptor-three-gardenlets.yaml", "ociImage", "blob")
			},
			want: []string{"image", "gardenlet"},
		},
		"no clusters": {
			edit: func(s *seed) { s.imports.Delete("gardenCluster").Delete("seedCluster") },
			want: []string{"gardenCluster", "seedCluster"},
		},
		"empty kubeconfigs": {
			set:  map[string]any{"gardenCluster.spec.config.kubeconfig": "", "seedCluster.spec.config.kubeconfig": "apiVersion: v1\nkind: Config"},
			want: []string{"gardenCluster", "seedCluster", "kubeconfig"},
		},
		"an empty kubeconfig beside a faulty value": {
			set:  map[string]any{"gardenCluster.spec.config.kubeconfig": "", "componentConfiguration.logLevel": "loud"},
			want: []string{"gardenCluster", "componentConfiguration.logLevel"},
		},
		"kubeconfigs that run a program or read a file": {
			set: map[string]any{
				"seedCluster.spec.config":   withUser(sandbox.Document{"exec": program}),
				"gardenCluster.spec.config": withUser(sandbox.Document{"tokenFile": tempFile(t, "token", "example")}),
			},
			want: []string{"seedCluster", "exec", "gardenCluster", "tokenFile"},
		},
		"Targets that need Landscaper's cluster": {
			set: map[string]any{
				"gardenCluster.spec.config": sandbox.Document{}.Set("oidcConfig.serviceAccount.name", "x"),
				"seedCluster.spec.config":   sandbox.Document{}.Set("selfConfig.serviceAccount.name", "x"),
			},
			want: []string{"gardenCluster", "oidcConfig", "seedCluster", "selfConfig"},
		},
		"a Target with the old reference to a Secret": {
			set:  map[string]any{"gardenCluster.spec.config": sandbox.Document{}.Set("kubeconfig.secretRef.name", "x")},
			want: []string{"gardenCluster", "kubeconfig.secretRef"},
		},
		"a Target that TARGET_PATH does not resolve": {
			set:  map[string]any{"seedCluster.spec": sandbox.Document{}.Set("secretRef.name", "x")},
			want: []string{"seedCluster", "spec.secretRef is not resolved"},
		},
		"unknown checks": {set: map[string]any{"skipChecks": []string{"owner", "ownr"}}, want: []string{`skipChecks[1]: there is no check "ownr"`}},
	} {
		s.subtest(name, func(t *testing.T, s *seed) {
			for path, value := range c.set {
				s.imports.Set(path, value)
			}
			if c.edit != nil {
				c.edit(s)
			}
			// An input that lacks a cluster must not fall back on this one.
			j := s.operation("RECONCILE").setenv("KUBECONFIG=" + tempFile(t, "kubeconfig", s.ClusterAccess.Kubeconfig()))
			if c.env != "" {
				j.setenv(c.env)
			}
			if r := j.run().wantExit(2).wantStderr(c.want...); len(r.requests) > 0 || r.exports != nil {
				t.Errorf("want no requests and no exports, got %v and:\n%s", r.exports, r.requests)
			}
		})
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("the job has run a kubeconfig's program")
	}
}

func testDeadClusters(t *testing.T, s *seed) {
	// The kernel accepts connections to this port, and nothing ever answers them.
	unanswered, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = unanswered.Close() }()
	dead, err := s.Proxy("dead", s.Cluster)
	must(t, err)
	dead.Close()

	for name, c := range map[string]struct {
		side, want string
		spoil      func(*sandbox.Access)
	}{
		"a closed port":         {"garden", "is unreachable", func(a *sandbox.Access) { a.Server = dead.URL }},
		"no answer":             {"seed", "is unreachable", func(a *sandbox.Access) { a.Server = "https://" + unanswered.Addr().String() }},
		"another CA":            {"seed", "unknown authority", func(a *sandbox.Access) { a.CA = pki.NewCA("other").Cert }},
		"a wrong token":         {"seed", "rejects the credentials", func(a *sandbox.Access) { a.Certificate, a.Token = pki.Pair{}, "wrong-token" }},
		"a lapsed certificate":  {"garden", "rejects the credentials", func(a *sandbox.Access) { *a = s.GardenletAccess(-time.Hour) }},
		"a foreign certificate": {"garden", "rejects the credentials", func(a *sandbox.Access) { *a = s.ForeignGardenletAccess() }},
	} {
		s.subtest(name, func(t *testing.T, s *seed) {
			access, other := s.GardenAccess, "seed"
			if c.side == "seed" {
				access, other = s.ClusterAccess, "garden"
			}
			c.spoil(&access)
			s.imports.Set(c.side+"Cluster", sandbox.Target(c.side, access))
			r := s.reconcile().wantExit(4).wantStderr("the "+c.side+" cluster at "+strings.TrimPrefix(access.Server, "https://"), c.want)
			if strings.Contains(r.stderr, "the "+other+" cluster") {
				t.Errorf("the message blames the %s cluster too", other)
			}
		})
	}
}
