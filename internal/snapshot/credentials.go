package snapshot

import (
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/redact"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// ExposedCredentials returns those that the live objects hold in the open. They may have left the imports, while old pods and
// controllers still repeat them.
func (s *Snapshot) ExposedCredentials() (found []string) {
	for ref, live := range s.objects {
		// Our Secrets also hold what messages need, such as the garden's address.
		if live != nil && ref.GroupKind() != object.SecretKind {
			found = append(found, redact.Find(live.Object)...)
		}
	}
	return found
}
