//go:build long

package scaffold

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

func TestInspect(t *testing.T) {
	ctx := t.Context()
	landscape, err := sandbox.Start(ctx)
	must(t, err)
	defer landscape.Stop()
	cluster := landscape.Garden.Cluster

	must(t, cluster.ApplyYAML(ctx, `
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: shoot-info}
data: {provider: aws, podNetwork: 10.1.0.0/16}
---
apiVersion: v1
kind: Node
metadata:
  name: a
  labels: {topology.kubernetes.io/region: west, topology.kubernetes.io/zone: west-a}`))
	got, err := Inspect(ctx, cluster)
	must(t, err)
	want := Cluster{Provider: "aws", Region: "west", Zones: []string{"west-a"}, Pods: "10.1.0.0/16", Services: "10.0.0.0/24"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	powerless, err := client.New(cluster.User("powerless").RESTConfig(), client.Options{})
	must(t, err)
	if got, err := Inspect(ctx, powerless); err != nil || !cmp.Equal(got, Cluster{}) {
		t.Errorf("with no rights: got %+v, %v, want nothing known and no error", got, err)
	}
}
