package kubeconfig

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

func TestOIDCRenewsAnExpiredTokenAndSavesIt(t *testing.T) {
	token := func(expiry int64) string {
		return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp": %d}`, expiry)) + ".c2ln"
	}
	expired, renewed := token(1), token(1<<34)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/.well-known/openid-configuration":
			_, _ = fmt.Fprintf(w, `{"token_endpoint": "https://%s/token"}`, r.Host)
		case r.URL.Path == "/token" && r.FormValue("refresh_token") == "first-refresh":
			_, _ = fmt.Fprintf(w, `{"access_token": "a", "id_token": %q, "refresh_token": "second-refresh"}`, renewed)
		case r.Header.Get("Authorization") != "Bearer "+renewed:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	path := write(t, t.TempDir(), "config", "apiVersion: v1\nkind: Config\n"+fmt.Sprintf(`
clusters: [{name: c, cluster: {server: %[1]q, certificate-authority-data: %[2]s}}]
contexts: [{name: x, context: {cluster: c, user: u}}]
current-context: x
users:
- name: u
  user:
    auth-provider:
      name: oidc
      config: {client-id: a, idp-issuer-url: %[1]q, idp-certificate-authority-data: %[2]s, id-token: %[3]s, refresh-token: first-refresh}`,
		server.URL, authority, expired))

	config, err := FromFile(path, "")
	if err != nil {
		t.Fatal(err)
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		t.Fatal(err)
	}
	response, err := client.Get(server.URL + "/version")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if saved, _ := os.ReadFile(path); response.StatusCode != http.StatusOK || !strings.Contains(string(saved), "second-refresh") {
		t.Errorf("got %s, and the file is now\n%s", response.Status, saved)
	}
}
