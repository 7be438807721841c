package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

// realSeeds limits how many live at once. Each keeps a core busy, and a starved gardenlet loses its leadership.
var realSeeds = make(chan struct{}, 2)

// newRealSeed is newSeed with the real gardenlet. It has no StandIn, and an install, a restart and a delete each take a minute.
func newRealSeed(t *testing.T) *seed {
	t.Helper()
	l, err := startLandscape()
	must(t, err)
	return leaseReal(t, l, false)
}

// newRealSeedInOwnGarden is newRealSeed for a test that has to see every object of the garden.
func newRealSeedInOwnGarden(t *testing.T) *seed {
	t.Helper()
	l, err := sandbox.Start(t.Context())
	must(t, err)
	t.Cleanup(l.Stop)
	return leaseReal(t, l, true)
}

func leaseReal(t *testing.T, l *sandbox.Landscape, alone bool) *seed {
	t.Helper()
	realSeeds <- struct{}{}
	t.Cleanup(func() { <-realSeeds })
	lease, err := l.LeaseReal(t.Context(), sandbox.UniqueName())
	must(t, err)
	lease.AloneInGarden = alone
	s := wrapLease(t, lease)
	s.jobDeadline = sandbox.RealWaitLimit
	s.markBaseline()
	// With -artifacts, go test keeps this file.
	log := filepath.Join(t.ArtifactDir(), s.Name+"-pods.log")
	t.Cleanup(func() { must(t, os.WriteFile(log, []byte(s.Node.Log()), 0o600)) })
	return s
}
