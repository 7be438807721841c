package imports_test

import (
	"fmt"
	"strings"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
)

func ExampleLoad() {
	in, warnings, err := imports.Load(strings.NewReader(`
apiVersion: gardenlet.gardener.landscaper.gardener.cloud/v1alpha1
kind: Imports
shoot: {name: ireland}
deploymentConfiguration: {vpa: true}
`))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(in.Shoot.Namespace, in.Bootstrap, in.Timeout.Duration)
	fmt.Println(warnings)
	// Output:
	// garden BootstrapToken 15m0s
	// [deploymentConfiguration.vpa is ignored: Gardener no longer has this field]
}

func ExampleImports_Validate() {
	in := &imports.Imports{Shoot: &imports.Shoot{}, Bootstrap: "Token"}
	in.Default()
	fmt.Println(in.Validate())
	// Output:
	// invalid imports:
	//   bootstrap: must be one of BootstrapToken, ServiceAccount, None
	//   shoot.name: required
}
