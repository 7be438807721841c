//go:build long

package e2e

import (
	"strings"
	"testing"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/standin"
)

func TestASeedThatIsSimplyUnhealthyGetsAMinute(t *testing.T) {
	t.Parallel()
	s := newOnePodSeed(t)
	s.install()
	s.makeUnhealthy("istio is down")

	r := s.reconcile("--timeout", "15m").wantExit(5).wantNoWrites().wantStderr("timed out after 1m0s", "is False: istio is down")
	if n := strings.Count(r.stderr, "Still waiting for the gardenlet"); n < 1 || n > 2 {
		t.Errorf("%d signs of life in a minute, want one every 30 s", n)
	}
}

func TestWhatIsUnderWayGetsTheFullTimeout(t *testing.T) {
	t.Parallel()
	s := newOnePodSeed(t)
	s.StandIn.Play(standin.Behaviour{HoldReconcile: true})
	s.wantTimeout("RECONCILE", "lastOperation is Reconcile Processing")

	j := s.operation("RECONCILE", "--timeout", "15m").start()
	j.awaitLog("Still waiting for the gardenlet")
	eventually(t, "the job outlasts a minute", func() bool { return !j.running() || strings.Count(j.stderr.String(), "Still waiting") >= 3 })
	s.StandIn.Play(standin.Behaviour{})
	j.wait().wantExit(0)
}

func TestANewAddressGetsTwoMinutes(t *testing.T) {
	t.Parallel()
	s := newOnePodSeed(t)
	s.install()
	working, address := s.storedKubeconfig(), deadAddress(t)
	s.silenceAt(address)
	s.imports.Set(gardenAddressPath, address)

	s.reconcile("--timeout", "15m").wantExit(5).wantStderr("so the old kubeconfig is back", "timed out after 2m")
	s.wantStoredAlone(working)
}
