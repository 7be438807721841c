package model

import (
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"sigs.k8s.io/yaml"
)

func TestWhichShootsMatterToARestart(t *testing.T) {
	const (
		here   = "spec: {seedName: eu-1, provider: {workers: [{name: a}]}}"
		moved  = "constraints: [{type: UsesUnifiedHTTPProxyPort, status: 'True'}]"
		atRest = "lastOperation: {type: Reconcile, state: Succeeded}"
	)
	for name, c := range map[string]struct {
		shoot        string
		busy, legacy int
	}{
		"at rest":          {here + ", status: {" + atRest + ", " + moved + "}", 0, 0},
		"being reconciled": {here + ", status: {lastOperation: {type: Reconcile, state: Processing}, " + moved + "}", 1, 0},
		"on the old port":  {here + ", status: {" + atRest + "}", 0, 1},
		"being created":    {here + ", status: {lastOperation: {type: Create, state: Processing}}", 1, 0},
		"not begun":        {here, 0, 0},
		"workerless":       {"spec: {seedName: eu-1}, status: {" + atRest + "}", 0, 0},
		"still on another": {here + ", status: {seedName: us-1, lastOperation: {type: Migrate, state: Processing}}", 0, 0},
	} {
		var (
			shoot  gardencorev1beta1.Shoot
			shoots Shoots
		)
		if err := yaml.UnmarshalStrict([]byte("{"+c.shoot+"}"), &shoot); err != nil {
			t.Fatal(err)
		}
		if shoots.Add("eu-1", &shoot); len(shoots.Busy) != c.busy || len(shoots.OnLegacyProxy) != c.legacy {
			t.Errorf("%s: %+v", name, shoots)
		}
	}
}
