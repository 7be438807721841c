//go:build long

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAdoptingFromHelmsApply(t *testing.T) {
	t.Parallel()
	s := newLoneSeed(t)
	must(t, s.InstallWithHelm(t.Context(), s.helmValuesWithExtras().Set("replicaCount", 2), "--server-side=true"))
	s.wantAdoption()
	s.delete().wantExit(0)
	must(t, s.Cluster.Delete(t.Context(), get[corev1.Secret](t, s.Cluster, "garden/sh.helm.release.v1.gardenlet.v1")))
	s.wantNothingLeft()
}
