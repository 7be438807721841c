package kubeconfig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	lsv1alpha1 "github.com/gardener/landscaper/apis/core/v1alpha1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
)

const server = `server: "https://127.0.0.1:6443"`

// with returns a kubeconfig on one line.
func with(cluster, user string) string {
	return fmt.Sprintf(`{clusters: [{name: c, cluster: {%s}}], users: [{name: u, user: {%s}}], `+
		`contexts: [{name: x, context: {cluster: c, user: u}}], current-context: x}`, cluster, user)
}

var good = with(server, `token: "canary\n"`)

func wantGood(t *testing.T, config *rest.Config, err error) {
	t.Helper()
	if err != nil || config.Host != "https://127.0.0.1:6443" || config.BearerToken != "canary" {
		t.Errorf("got %v, %v", config, err)
	}
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || failure.Of(err).Kind != failure.Invalid ||
		!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
		t.Errorf("got %v, want invalid input with %q and no credential", err, want)
	}
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestParseRefuses(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("KUBECONFIG", write(t, dir, "fallback", good))
	file := strconv.Quote(write(t, dir, "file", "canary"))
	for _, test := range []struct{ text, want string }{
		{" \n", "is empty"},
		{"canary", "not a map"},
		{"users: [{user: {token: 'canary}}]", "not valid YAML"},
		{"{}", "no current-context"},
		{with(server, `token: "${canary}"`), "users[u].token: is a ${VARIABLE}"},
		{"{sops: {mac: canary}}", "still encrypted with SOPS"},
		{"current-context: other", "cannot locate context other"},
		{strings.Replace(good, "name: c,", "name: d,", 1), "cannot locate cluster c"},
		{strings.Replace(good, "name: u,", "name: v,", 1), "cannot locate user u"},
		{strings.Replace(good, "users: [", "users: [{name: u, user: {token: canary}}, ", 1), "of the same name"},
		{with(server, "exec: {command: canary}"), "users[u].exec: would run a program"},
		{with(`server: "http://127.0.0.1"`, "exec: {command: canary}"), "users[u].exec"},
		{strings.Replace(good, "users: [", "users: [{name: idle, user: {exec: {}}}, ", 1), "users[idle].exec"},
		{with(server, "auth-provider: {name: oidc, config: {id-token: canary}}"), "users[u].auth-provider"},
		{with(server, "tokenFile: "+file), "users[u].tokenFile: would read a file"},
		{with(server, "client-certificate: "+file), "users[u].client-certificate:"},
		{with(server, "client-key: "+file), "users[u].client-key:"},
		{with(server+", certificate-authority: "+file, ""), "clusters[c].certificate-authority:"},
		{with(server, "client-key-data: canary!"), "client-key-data: is not valid base64"},
		{with(server, "client-key-data: Y2FuYXJ5, client-certificate-data: Y2FuYXJ5"), "certificates or credentials cannot be used"},
		{with(server, "token: canary, username: a, password: canary"), "more than one authentication method"},
		{with("", "token: canary"), "clusters[c].server: must be a URL"},
		{with(`server: "https://me:canary@127.0.0.1"`, ""), "must not hold a user name"},
		{with(`server: "http://api.example.com"`, "token: canary"), "must be https"},
		{with(server+`, proxy-url: "ftp://me:canary@127.0.0.1"`, ""), "proxy-url"},
	} {
		_, err := Parse([]byte(test.text))
		wantRefusal(t, err, test.want)
	}
}

func TestFromFile(t *testing.T) {
	dir := t.TempDir()
	authority, _, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	write(t, dir, "ca.crt", string(authority))
	text := with(server+", certificate-authority: ca.crt",
		"exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: ./login, interactiveMode: Never}")
	path := write(t, dir, "config", strings.Replace(text, "current-context: x", "current-context: gone", 1))

	config, err := FromFile(path, "x")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(config.CAData, authority) || config.CAFile != "" || config.ExecProvider.Command != filepath.Join(dir, "login") {
		t.Errorf("the relative paths are not resolved: %v", config)
	}

	_, err = FromFile(path, "")
	wantRefusal(t, err, "cannot locate context gone")
	_, err = FromFile(filepath.Join(dir, "missing"), "")
	wantRefusal(t, err, "no such file")
	_, err = FromFile(good, "")
	wantRefusal(t, err, "looks like its content")
}

// Most kubeconfigs leave out interactiveMode, which clientcmd requires and defaults only while it decodes.
func TestFromFileDefaultsAnExecPlugin(t *testing.T) {
	text := with(server, "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: login}")
	if config, err := FromFile(write(t, t.TempDir(), "config", text), ""); err != nil || config.ExecProvider == nil {
		t.Errorf("got %v, %v", config, err)
	}
}

func target(t *testing.T, spec string) *lsv1alpha1.Target {
	t.Helper()
	var result lsv1alpha1.Target
	if err := yaml.Unmarshal([]byte(`{metadata: {name: seed, namespace: a}, spec: {`+spec+`}}`), &result); err != nil {
		t.Fatal(err)
	}
	return &result
}

func resolved(t *testing.T, name, namespace, content string) *Resolved {
	t.Helper()
	result, err := ReadResolved(strings.NewReader(
		fmt.Sprintf(`{"target": {"metadata": {"name": %q, "namespace": %q}}, "content": %q}`, name, namespace, content)))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestFromTarget(t *testing.T) {
	for name, form := range map[string]string{
		"text":        "{kubeconfig: " + strconv.Quote(good) + "}",
		"object":      "{kubeconfig: " + good + "}",
		"bare":        good,
		"bare string": strconv.Quote(good),
	} {
		t.Run(name, func(t *testing.T) {
			config, err := FromTarget(target(t, "type: landscaper.gardener.cloud/kubernetes-cluster, config: "+form), nil)
			wantGood(t, config, err)
			config, err = FromTarget(target(t, "secretRef: {name: s}"), resolved(t, "seed", "a", form))
			wantGood(t, config, err)
		})
	}
}

func TestFromTargetRefuses(t *testing.T) {
	for _, test := range []struct {
		spec     string
		resolved *Resolved
		want     string
	}{
		{"", nil, "has no kubeconfig"},
		{"config: {kubeconfig: ''}", nil, "is empty"},
		{"type: other, config: " + good, nil, "spec.type"},
		{"secretRef: {name: s}, config: " + good, nil, "both"},
		{"config: {oidcConfig: {}}", nil, "oidcConfig"},
		{"config: {selfConfig: {}}", nil, "selfConfig"},
		{"config: {kubeconfig: {secretRef: {name: s}}}", nil, "kubeconfig.secretRef"},
		{"config: " + with(server, "exec: {command: canary}"), nil, "exec"},
		{"secretRef: {name: s}", nil, "not resolved"},
		{"secretRef: {name: s}", resolved(t, "garden", "a", good), "not resolved"},
		{"secretRef: {name: s}", resolved(t, "seed", "b", good), "not resolved"},
	} {
		_, err := FromTarget(target(t, test.spec), test.resolved)
		wantRefusal(t, err, test.want)
	}
}

func TestReadResolved(t *testing.T) {
	if got, err := ReadResolved(strings.NewReader("null\n")); got != nil || err != nil {
		t.Errorf("got %v, %v for null", got, err)
	}
	_, err := ReadResolved(strings.NewReader(`{"content": ["canary"]}`))
	wantRefusal(t, err, "content: must be text")
}

func FuzzFromTarget(f *testing.F) {
	f.Add(good)
	f.Add("kubeconfig: " + strconv.Quote(good))
	f.Add("kubeconfig: " + with(server, "exec: {command: a}, client-key-data: YQ=="))
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := ReadResolved(strings.NewReader(content)); err != nil && failure.Of(err).Kind != failure.Invalid {
			t.Error(err)
		}
		config, err := FromTarget(&lsv1alpha1.Target{
			Spec: lsv1alpha1.TargetSpec{Configuration: &lsv1alpha1.AnyJSON{RawMessage: json.RawMessage(content)}},
		}, nil)
		if err != nil {
			if failure.Of(err).Kind != failure.Invalid {
				t.Error(err)
			}
		} else if config.ExecProvider != nil || config.AuthProvider != nil || config.BearerTokenFile+config.CertFile+config.KeyFile != "" {
			t.Errorf("an untrusted kubeconfig reaches outside itself: %v", config)
		}
	})
}
