//go:build long

package e2e

import "testing"

func TestAdoptingFromHelmsApply(t *testing.T) {
	t.Parallel()
	s := newOnePodSeed(t)
	must(t, s.InstallWithHelm(t.Context(), s.helmValuesWithExtras().Set("replicaCount", 2), "--server-side=true"))
	s.wantAdoption()
	s.wantDeleteToLeaveHelmsRecord()
}
