package decode

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
)

// encryptedFiles maps how an encrypted file starts to the tool that has encrypted it.
var encryptedFiles = map[string]string{
	"$ANSIBLE_VAULT;":                    "Ansible Vault",
	"\x00GITCRYPT\x00":                   "git-crypt",
	"age-encryption.org/":                "age",
	"-----BEGIN AGE ENCRYPTED FILE-----": "age",
	"-----BEGIN PGP MESSAGE-----":        "PGP",
}

func refuseEncryptedFile(data []byte) error {
	for start, tool := range encryptedFiles {
		if bytes.HasPrefix(data, []byte(start)) {
			return stillEncrypted(tool)
		}
	}
	return nil
}

// hasSOPSMetadata finds a file of SOPS, which is valid YAML with values that would pass for text.
func hasSOPSMetadata(document any) bool {
	fields, _ := document.(map[string]any)
	return MapAt(fields, "sops")["mac"] != nil
}

func stillEncrypted(tool string) error {
	return failure.Invalid.New("the file is still encrypted with %s", tool).
		WithRemedy("Decrypt it on the way in, such as with <(sops -d FILE) in place of its name.")
}

// IsEncrypted reports whether a single value is as SOPS leaves it.
func IsEncrypted(text string) bool {
	return strings.HasPrefix(text, "ENC[AES256_GCM,")
}

const variable = `\$\{[A-Za-z_]\w*(:?[-=?][^}]*)?\}`

var anyVariable, onlyVariable = regexp.MustCompile(variable), regexp.MustCompile(`^\s*` + variable + `\s*$`)

// HasVariable reports whether text has a ${VARIABLE}, as envsubst and Flux replace them.
func HasVariable(text string) bool {
	return strings.Contains(text, "${") && anyVariable.MatchString(text)
}

// IsVariable reports whether text is nothing but one ${VARIABLE}.
func IsVariable(text string) bool { return onlyVariable.MatchString(text) }
