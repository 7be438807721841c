package e2e

import (
	"context"
	"syscall"
	"testing"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/proxy"
)

// startAndFreeze stops a job's process, as a closed laptop would, when it holds the lock and none of its writes has arrived.
func (j *job) startAndFreeze() (thaw func()) {
	j.t.Helper()
	reached, reach := context.WithCancel(context.Background())
	defer reach()
	frozen, release := context.WithCancel(j.t.Context())
	defer release()
	j.traffic.Intercept(func(r proxy.Request) proxy.Fault {
		if r.Kind != proxy.Write || r.Resource == "events" {
			return proxy.NoFault
		}
		reach()
		<-frozen.Done()
		return proxy.DropBefore
	})
	j.start().await(reached.Done())
	j.signal(syscall.SIGSTOP)
	return func() {
		j.traffic.Intercept(nil)
		j.signal(syscall.SIGCONT)
	}
}

func TestAFrozenLockHolderStopsWhenItThaws(t *testing.T) {
	t.Parallel()
	scenario := scenarios(t, newOnePodSeed)

	// The other run waits for the lock to expire by itself, and goes past the proxies, which thus see the frozen one alone.
	thawAfter := func(s *seed, operation string) {
		s.t.Helper()
		s.install()
		markInput(s, "frozen")
		frozen := s.operation("RECONCILE")
		thaw := frozen.startAndFreeze()

		markInput(s, "other")
		s.imports.Set("gardenCluster", sandbox.Target("garden", s.Garden.Admin)).Set("seedCluster", sandbox.Target("seed", s.Cluster.Admin))
		s.operation(operation).run().wantExit(0)

		before := len(s.Traffic.Requests())
		thaw()
		r := frozen.wait()
		if changes := withoutEvents(s.Traffic.Requests()[before:]).Where(func(r proxy.Request) bool {
			return r.Persisted() || r.Kind == proxy.Lock && r.Status/100 == 2
		}); len(changes) > 0 {
			s.t.Errorf("the thawed run has made these changes:\n%s", changes)
		}
		r.wantExit(1).wantStderr("lost the lock")
		wantLockReleased(s)
	}

	scenario("after another run has changed the seed", func(_ *testing.T, s *seed) {
		thawAfter(s, "RECONCILE")
	})
	scenario("after another run has deleted the seed", func(_ *testing.T, s *seed) {
		thawAfter(s, "DELETE")
		s.wantNothingLeft()
	})
}
