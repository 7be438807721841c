package input

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

// registries gives each credential its one host. The field registry names none, and belongs to the gardenlet chart's.
func (c *completion) registries() model.Registries {
	result := model.Registries{ByHost: map[string]imports.Registry{}, Mirrors: c.in.Mirrors}
	for host, access := range c.in.Registries {
		if _, taken := result.ByHost[model.RegistryHost(host)]; taken {
			c.faults = append(c.faults, decode.Fault(field.NewPath("registries"), "names the host %s twice", model.RegistryHost(host)))
		}
		result.ByHost[model.RegistryHost(host)] = access
	}
	if c.in.Registry == nil {
		return result
	}
	result.CABundle = c.in.Registry.CABundle

	chart, isOCI := strings.CutPrefix(c.in.Chart, "oci://")
	if !isOCI {
		chart = ""
	}
	host := model.RegistryHost(cmp.Or(chart, c.image.Chart))
	if mirrored, key := result.Mirrors.Apply(cmp.Or(chart, c.image.Chart)); host != "" && key != "" && model.RegistryHost(mirrored) != host {
		c.warn("registry is for %s, but the chart comes from its mirror: give %s an entry in registries", host, model.RegistryHost(mirrored))
	}
	switch _, taken := result.ByHost[host]; {
	case taken:
		c.faults = append(c.faults, decode.Fault(field.NewPath("registry"), "is for %s, as is an entry of registries: keep one of the two", host))
	case host != "":
		result.ByHost[host] = *c.in.Registry
	case c.in.Registry.Password != "":
		c.warn("registry.password is sent nowhere, since the gardenlet's chart is in no registry: for an add-on's chart, use registries")
	}
	return result
}
