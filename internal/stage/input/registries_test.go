package input

import (
	"strings"
	"testing"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

func TestACredentialBelongsToOneHost(t *testing.T) {
	for name, test := range map[string]struct {
		chart, described string
		// passwords are those that each reference gets.
		passwords map[string]string
		says      string
	}{
		"the host of chart": {
			chart: "oci://a.example.com/gardenlet:v1", described: "b.example.com/gardenlet:v1",
			passwords: map[string]string{
				"oci://A.example.com:443/other:v2": "unnamed", "oci://a.example.com:5000/c:v1": "", "oci://b.example.com/c:v1": "",
				"oci://a.example.com.example.org/c:v1": "", "oci://named.example.com/c:v1": "named",
			},
		},
		"else the descriptor's": {
			chart: "folder", described: "b.example.com/gardenlet:v1",
			passwords: map[string]string{"oci://b.example.com/c:v1": "unnamed", "oci://folder/c:v1": ""},
		},
		"else none":      {passwords: map[string]string{"oci://a.example.com/c:v1": ""}, says: "registry.password is sent nowhere"},
		"one host twice": {chart: "oci://named.example.com/gardenlet:v1", says: "keep one of the two"},
	} {
		c := completion{image: model.Image{Chart: test.described}, in: &imports.Imports{
			Chart: test.chart, Registry: &imports.Registry{Password: "unnamed"},
			Registries: map[string]imports.Registry{"Named.example.com": {Password: "named"}},
		}}
		registries := c.registries()
		for reference, want := range test.passwords {
			if got := registries.For(reference).Password; got != want {
				t.Errorf("%s: %s gets the password %q, want %q", name, reference, got, want)
			}
		}
		said := strings.Join(c.warnings, "")
		for _, fault := range c.faults {
			said += fault.Detail
		}
		if !strings.Contains(said, test.says) || test.says == "" && said != "" {
			t.Errorf("%s: it says %q, want %q", name, said, test.says)
		}
	}
}
