package scaffold

import (
	"bytes"
	_ "embed"
	"net/netip"
	"strconv"
	"text/template"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

//go:embed imports.yaml.tmpl
var importsTemplate string

// Imports returns a commented imports file for a cluster, with decode.Gap wherever a person must decide.
func Imports(cluster Cluster) []byte {
	services, _ := netip.ParsePrefix(cluster.Services) // unknown counts as IPv4
	var file bytes.Buffer
	err := template.Must(template.New("imports").Funcs(template.FuncMap{"orGap": orGap}).Parse(importsTemplate)).Execute(&file, struct {
		Cluster                        Cluster
		APIVersion, Kind, Version, Gap string
		IPv6                           bool
	}{cluster, imports.APIVersion, imports.Kind, model.GardenerVersion.Original(), decode.Gap, services.Addr().Is6()})
	if err != nil {
		panic(err) // Only a mistake in the template gets here.
	}
	return file.Bytes()
}

// orGap quotes a value for YAML, whose escapes include Go's.
func orGap(value string) string {
	if value == "" {
		return decode.Gap
	}
	return strconv.QuoteToASCII(value)
}
