package model

import (
	"strings"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
)

// Registries is the access to OCI registries. The zero value gives none.
type Registries struct {
	// ByHost has its keys from RegistryHost.
	ByHost map[string]imports.Registry
	// CABundle is trusted for the other hosts, which get no credential of the imports.
	CABundle string
	// Mirrors say where a chart is pulled from. It is the mirror's host whose access counts.
	Mirrors Mirrors
}

// For returns the access to the registry of an OCI reference.
func (r Registries) For(reference string) imports.Registry {
	if access, ok := r.ByHost[RegistryHost(reference)]; ok {
		return access
	}
	return imports.Registry{CABundle: r.CABundle}
}

// RegistryHost returns the host and port of an OCI reference, in one spelling.
func RegistryHost(reference string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(reference, "oci://"), "/")
	return strings.TrimSuffix(strings.ToLower(host), ":443")
}
