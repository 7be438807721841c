package input

import (
	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/redact"
)

// Credentials returns all credentials in the imports, for the log to hide.
func Credentials(in *imports.Imports) []string {
	var content any
	_ = decode.Into(in, &content) // Imports with no JSON form end the run before it quotes anyone.
	found := redact.Find(content)
	// These become a Secret's data, so even their user names count.
	for _, value := range in.SeedBackupCredentials {
		found = append(found, string(value))
	}
	return found
}
