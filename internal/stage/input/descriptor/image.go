package descriptor

import (
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-containerregistry/pkg/name"
)

// Reference is an OCI reference in its parts, each as written.
type Reference struct {
	Repository, Tag, Digest string
}

// Split takes a reference apart. It does not mistake a registry's port for a tag.
func Split(reference string) Reference {
	repository, digest, _ := strings.Cut(reference, "@")
	parts := Reference{Repository: repository, Digest: digest}
	if colon := strings.LastIndex(repository, ":"); colon > strings.LastIndex(repository, "/") {
		parts.Repository, parts.Tag = repository[:colon], repository[colon+1:]
	}
	return parts
}

func (r Reference) String() string {
	reference := r.Repository
	if r.Tag != "" {
		reference += ":" + r.Tag
	}
	if r.Digest != "" {
		reference += "@" + r.Digest
	}
	return reference
}

// Valid reports whether a registry could serve the reference.
func (r Reference) Valid() bool {
	_, err := name.ParseReference(r.String())
	return err == nil && !strings.Contains(r.Repository, "://")
}

// ParseVersion reads a full version, with or without its v. It returns nil for anything else.
func ParseVersion(text string) *semver.Version {
	text = strings.TrimPrefix(text, "v")
	if _, err := semver.StrictNewVersion(text); err != nil {
		return nil
	}
	version, _ := semver.NewVersion("v" + text) // nil on error
	return version
}
