package kubeconfig

import (
	"os"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // It registers oidc, and says what has replaced gcp and azure.
	"k8s.io/client-go/tools/clientcmd"
)

// tokenSaver writes renewed OIDC tokens to the user's kubeconfig, as kubectl does. An issuer may take each refresh token
// only once, so without this the file would stop working.
type tokenSaver struct{ file, user string }

// Persist never fails: with a pipe or a read-only file, the new tokens still serve this run.
func (s tokenSaver) Persist(tokens map[string]string) error {
	if info, err := os.Stat(s.file); err == nil && info.Mode().IsRegular() {
		_ = clientcmd.PersisterForUser(&clientcmd.ClientConfigLoadingRules{ExplicitPath: s.file}, s.user).Persist(tokens)
	}
	return nil
}
