package gardenlet

import (
	"encoding/base64"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// pointsToSecret matches names such as secretName, credentialsRef and a toleration's key, whose values say where a credential
// is, or nothing about one. Messages need those.
var pointsToSecret = regexp.MustCompile(`(?i)(name|namespace|refs?|pullSecrets|topologyKey)$|^key$|/`)

// hideCredentials tells the log what to remove from the words of others that it quotes.
func (j *Job) hideCredentials(in *imports.Imports) {
	for _, value := range in.SeedBackupCredentials {
		j.log.Hide(string(value))
	}
	// Imports with no JSON form end the run before it quotes anyone.
	if content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(in); err == nil {
		j.log.Hide(credentialsIn("", content)...)
	}
}

// credentialsIn finds, under a name, what kubeconfigs and Secrets hold, and the values whose names suggest a credential.
func credentialsIn(name string, content any) (found []string) {
	switch content := content.(type) {
	case string:
		if strings.HasSuffix(strings.ToLower(name), "kubeconfig") {
			return credentialsOfKubeconfig(content)
		}
		if progress.NamesSecret(name) && !pointsToSecret.MatchString(name) {
			return []string{content}
		}
	case []any:
		for _, item := range content {
			found = append(found, credentialsIn(name, item)...)
		}
	case map[string]any:
		if content["kind"] == object.SecretKind.Kind {
			return credentialsOfSecret(content)
		}
		for key, item := range content {
			if variable, ok := content["name"].(string); ok && key == "value" {
				key = variable
			}
			found = append(found, credentialsIn(key, item)...)
		}
	}
	return found
}

func credentialsOfKubeconfig(content string) (found []string) {
	config, err := clientcmd.Load([]byte(content))
	if err != nil {
		return nil
	}
	for _, user := range config.AuthInfos {
		found = append(found, string(user.ClientKeyData), user.Token, user.Password)
	}
	return found
}

func credentialsOfSecret(secret map[string]any) (found []string) {
	for _, field := range []string{"data", "stringData"} {
		values, _ := secret[field].(map[string]any)
		for _, value := range values {
			text, _ := value.(string)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && field == "data" {
				text = string(decoded)
			}
			found = append(found, text)
		}
	}
	return found
}
