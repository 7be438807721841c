package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/proxy"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/standin"
)

const (
	lockKey       = "kube-system/landscaper-gardenlet"
	healthWaitLog = "Waiting for a healthy Seed"
)

// markInput makes the imports differ from those with any other mark, in both the configuration and the Deployment.
func markInput(s *seed, mark string) {
	s.imports.Set("componentConfiguration.seedConfig.metadata.labels.mark", mark).
		Set("deploymentConfiguration.podLabels.mark", mark).
		Set("deploymentConfiguration.replicaCount", 1)
}

// startHeldChange returns a run that has applied a change and holds the lock. It waits until the stand-in plays something else.
func startHeldChange(s *seed, mark string) *job {
	s.t.Helper()
	markInput(s, mark)
	s.StandIn.Play(standin.Behaviour{HoldReconcile: true})
	j := s.operation("RECONCILE").start()
	j.awaitLog(healthWaitLog)
	return j
}

// holderMark is how the lock names a run's process.
func holderMark(j *job) string { return fmt.Sprintf("_%d_", j.Process.Pid) }

func wantLockReleased(s *seed) {
	s.t.Helper()
	if lease := find[coordinationv1.Lease](s.t, s.Cluster, lockKey); lease != nil {
		s.t.Errorf("the lock is still held by %s", *lease.Spec.HolderIdentity)
	}
}

func TestTwoRunsStartedTogether(t *testing.T) {
	t.Parallel()
	s := newSeed(t)
	s.StandIn.Play(standin.Behaviour{HoldReconcile: true})
	marks, runs := []string{"one", "other"}, []*job{}
	for _, mark := range marks {
		markInput(s, mark)
		runs = append(runs, s.operation("RECONCILE"))
	}
	runs[0].start()
	runs[1].start()

	var second int
	eventually(t, "one run waits for the other", func() bool {
		second = slices.IndexFunc(runs, func(j *job) bool { return strings.Contains(j.stderr.String(), "is held by") || !j.running() })
		return second >= 0
	})
	holder, waiter := runs[1-second], runs[second]
	waiter.awaitLog(holderMark(holder))
	holder.awaitLog(healthWaitLog)
	if strings.Contains(waiter.stderr.String(), "Applying") {
		t.Error("both runs apply")
	}
	s.StandIn.Play(standin.Behaviour{})
	holder.wait().wantExit(0)
	waiter.wait().wantExit(0)

	if pods, seed := s.deployment().Spec.Template.Labels["mark"], s.seedObject().Labels["mark"]; pods != marks[second] || seed != pods {
		t.Errorf("the pods are of input %q and the Seed of %q, want both of %q", pods, seed, marks[second])
	}
	wantNoRemainsOfARun(s)
	markInput(s, marks[second])
	s.install().wantNoWrites()
}

func TestTheLockInTrouble(t *testing.T) {
	t.Parallel()
	s := newSeed(t)
	markInput(s, "first")
	s.install()

	t.Log("while renewal fails, the run waits and writes nothing")
	j := startHeldChange(s, "unrenewed")
	s.Traffic.Intercept(func(r proxy.Request) proxy.Fault {
		if r.Kind == proxy.Lock {
			return proxy.Forbidden
		}
		return proxy.NoFault
	})
	j.awaitLog("Renewing the lock fails")
	failing := len(s.Traffic.Requests())
	s.StandIn.Play(standin.Behaviour{})
	j.awaitLog("Pruning")
	pruning := len(s.Traffic.Requests())
	eventually(t, "two more renewals fail", func() bool { return len(s.Traffic.Requests()[pruning:].OfKind(proxy.Lock)) >= 2 })
	if writes := s.Traffic.Requests()[failing:].Writes(); len(writes) > 0 {
		t.Errorf("written with no lock:\n%s", writes)
	}
	s.Traffic.Intercept(nil)
	j.wait().wantExit(0)
	wantNoRemainsOfARun(s)

	t.Log("another holder stops the run, and keeps its lock")
	j = startHeldChange(s, "ousted")
	edit(t, s.Cluster, lockKey, func(lease *coordinationv1.Lease) { lease.Spec.HolderIdentity = new("a-rival") })
	ousted := j.wait().wantExit(1).wantStderr("another run took the lock", "a-rival", "Let that run finish")
	if deletes := ousted.writes().Where(func(r proxy.Request) bool { return r.Verb == "delete" }); len(deletes) > 0 {
		t.Errorf("pruned with no lock:\n%s", deletes)
	}
	if holder := *get[coordinationv1.Lease](t, s.Cluster, lockKey).Spec.HolderIdentity; holder != "a-rival" {
		t.Errorf("the lock is held by %s", holder)
	}

	t.Log("the lock of a killed run expires by itself")
	expireLock(s)
	j = startHeldChange(s, "ousted")
	j.signal(syscall.SIGKILL)
	j.wait()
	s.StandIn.Play(standin.Behaviour{})
	s.install().wantStderr("is held by", holderMark(j))
	wantNoRemainsOfARun(s)
}

func TestSIGTERM(t *testing.T) {
	t.Parallel()
	s := newSeed(t)
	markInput(s, "first")
	terminate := func(j *job) result {
		t.Helper()
		j.signal(syscall.SIGTERM)
		select {
		case <-j.exited:
		case <-time.After(5 * time.Second):
			t.Fatal("the job still runs 5 s after SIGTERM")
		}
		return j.wait().wantExit(1).wantStderr("interrupted", "Run again")
	}
	// terminateAt sends the signal while the first request that matches awaits its answer.
	terminateAt := func(j *job, matches func(proxy.Request) bool) result {
		t.Helper()
		reached, over := make(chan struct{}), make(chan struct{})
		reach := sync.OnceFunc(func() { close(reached) })
		s.Traffic.Intercept(func(r proxy.Request) proxy.Fault {
			if matches(r) {
				reach()
				<-over
			}
			return proxy.NoFault
		})
		defer s.Traffic.Intercept(nil)
		defer close(over)
		select {
		case <-j.start().exited:
			t.Fatal("the job has ended before that request")
		case <-reached:
		}
		return terminate(j)
	}

	t.Log("while connecting")
	terminateAt(s.operation("RECONCILE"), func(r proxy.Request) bool { return r.URL == "/version" }).wantNoWrites()

	t.Log("while taking the lock")
	terminateAt(s.operation("RECONCILE"), func(r proxy.Request) bool { return r.Kind == proxy.Lock && r.Verb == "create" })
	wantLockReleased(s)

	t.Log("while applying")
	terminateAt(s.operation("RECONCILE"), func(r proxy.Request) bool { return r.Kind == proxy.Write && r.Resource == "clusterroles" })
	wantLockReleased(s)

	t.Log("while waiting for the lock, and for health")
	holder := startHeldChange(s, "first")
	waiter := s.operation("RECONCILE").start()
	waiter.awaitLog("is held by")
	terminate(waiter)
	if name := *get[coordinationv1.Lease](t, s.Cluster, lockKey).Spec.HolderIdentity; !strings.Contains(name, holderMark(holder)) {
		t.Errorf("the lock is held by %s", name)
	}
	terminate(holder)
	wantLockReleased(s)

	t.Log("while neither cluster answers")
	holder = startHeldChange(s, "first")
	s.Traffic.Intercept(proxy.DropAll)
	terminate(holder).wantStderr("The lock stays")
	s.Traffic.Intercept(nil)
	expireLock(s)

	t.Log("while deleting")
	s.StandIn.Play(standin.Behaviour{})
	must(t, s.AwaitHealthy(t.Context()))
	terminateAt(s.operation("DELETE"), func(r proxy.Request) bool { return r.Kind == proxy.Write && r.Resource == "deployments" })
	wantLockReleased(s)
	s.delete().wantExit(0)
	s.wantNothingLeft()
}
