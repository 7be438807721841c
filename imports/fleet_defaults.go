package imports

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
)

// AboutOneSeed lists the fields that a fleet's defaults cannot have.
var AboutOneSeed = []string{"seedCluster", "seedKubeconfigSecret", "shoot", "seedBackupCredentials", "gardenletKubeconfig", "uninstall"}

// defaults are fields of the imports, with the two configurations moved into the parent.
type defaults struct {
	fields map[string]any
	// faults have been reported where the defaults stand, and are named as a seed would meet them.
	faults   field.ErrorList
	warnings []string
}

// with lays one section of defaults over these. It also returns that section's own faults.
func (d defaults) with(section any, path *field.Path) (defaults, field.ErrorList) {
	fields, isMap := section.(map[string]any)
	if section == nil {
		return d, nil
	} else if !isMap {
		return d, field.ErrorList{decode.Fault(path, "must be a map")}
	}
	var l loader
	for _, key := range AboutOneSeed {
		if _, present := fields[key]; present {
			l.faults = append(l.faults, decode.Fault(field.NewPath(key), "is about one seed, and belongs into that seed's imports"))
			delete(fields, key)
		}
	}
	l.decode(withType(fields))
	d.faults, d.warnings = slices.Clone(d.faults), slices.Clone(d.warnings)
	for _, fault := range l.faults {
		d.faults = append(d.faults, &field.Error{Field: fault.Field})
	}
	for _, warning := range l.warnings {
		d.warnings = append(d.warnings, path.String()+"."+warning)
	}

	configurations := map[string]any{}
	for _, key := range []string{"componentConfiguration", "deploymentConfiguration"} {
		if fields[key] != nil {
			configurations[key] = fields[key]
		}
		delete(fields, key)
	}
	if d.fields = merge(d.fields, fields); len(configurations) > 0 {
		d.fields = merge(d.fields, map[string]any{"parent": configurations})
	}
	return d, decode.Under(path, l.faults)
}

// under gives a seed's fields with the defaults beneath them. It shares nothing with another seed's.
func (d defaults) under(seed map[string]any) map[string]any {
	inherited := decode.Rewrite(d.fields, nil, func(_ *field.Path, scalar any) any { return scalar }).(map[string]any)
	delete(inherited, "apiVersion")
	delete(inherited, "kind")
	fields := merge(inherited, seed)
	if _, decided := fields["rollbackOnFailure"]; !decided && fields["registerOnly"] != true {
		fields["rollbackOnFailure"] = true
	}
	return fields
}

// merge changes neither map. Maps merge, a list or a scalar replaces, and null removes.
func merge(lower, upper map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, lower)
	for key, value := range upper {
		switch below, above := decode.MapAt(lower, key), decode.MapAt(upper, key); {
		case below != nil && above != nil:
			merged[key] = merge(below, above)
		case value == nil && lower[key] != nil:
			delete(merged, key)
		default:
			merged[key] = value
		}
	}
	return merged
}

// withType lets imports that stand inside a fleet's file do without apiVersion and kind.
func withType(fields map[string]any) map[string]any {
	for key, value := range map[string]string{"apiVersion": APIVersion, "kind": Kind} {
		if fields[key] == nil {
			fields[key] = value
		}
	}
	return fields
}
