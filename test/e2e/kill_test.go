package e2e

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// mostWrites is more than any operation makes.
const mostWrites = 60

// killable is an operation to kill halfway.
type killable struct {
	name string
	// leastWrites is how many writes it is sure to make.
	leastWrites int
	setUp       func(*seed)
	job         func(*seed) *job
}

var killables = []killable{
	{"install", 15, func(*seed) {}, func(s *seed) *job { return s.operation("RECONCILE") }},
	{"upgrade", 5, installOlderGardenlet, func(s *seed) *job { return s.operation("RECONCILE") }},
	{"rebootstrap", 4, func(s *seed) { s.install() }, func(s *seed) *job {
		return s.bareCommand(append(s.kubeconfigFlags(), "rebootstrap")...)
	}},
	{"delete", 15, func(s *seed) { s.install() }, func(s *seed) *job { return s.operation("DELETE") }},
}

// installOlderGardenlet leaves the inputs so that the next run changes the image, the configuration and the backup credentials.
func installOlderGardenlet(s *seed) {
	current := s.descriptor
	s.useVersion("v1.155.1")
	s.install()
	s.descriptor = current
	s.imports.Set("componentConfiguration.logLevel", "debug").Set("seedBackupCredentials.bucket-key", []byte("rotated"))
}

func TestKilledAfterAWrite(t *testing.T) {
	t.Parallel()
	for i, operation := range killables {
		for j, next := range []string{"the same", "DELETE"} {
			// After a delete, the same is a DELETE. The sample takes one of the two for each operation.
			if operation.name == "delete" && j == 0 || !long() && j != i%2 {
				continue
			}
			t.Run(operation.name+" then "+next, func(t *testing.T) {
				t.Parallel()
				if !long() {
					operation.killAndCarryOn(t, sampleKillPoint(t, operation.leastWrites), next == "DELETE")
					return
				}
				// The bound serves a -run that leaves cases out, and cases that fail.
				for n, more := 1, true; more && n <= mostWrites; n++ {
					t.Run(fmt.Sprint("write ", n), func(t *testing.T) { more = operation.killAndCarryOn(t, n, next == "DELETE") })
				}
			})
		}
	}
}

// killAndCarryOn reports whether the operation had as many as n writes.
func (k killable) killAndCarryOn(t *testing.T, n int, byDelete bool) bool {
	s := newSeed(t).withBackup()
	s.imports.Set("deploymentConfiguration.replicaCount", 1)
	k.setUp(s)

	killed := k.job(s).killAfterWrite(n)
	if killed.exit != -1 && n > k.leastWrites {
		killed.wantExit(0)
		return false
	}
	t.Logf("killed after %s", killed.wantExit(-1).writes()[n-1])
	expireLock(s)

	if !byDelete {
		k.job(s).run().wantExit(0)
		wantNoRemainsOfARun(s)
		s.install().wantNoWrites()
	}
	s.delete().wantExit(0)
	s.wantNothingLeft()
	return true
}

// killAfterSome kills a job after one of its first writes, or with long() after each write in turn, and has finish carry on.
func killAfterSome(s *seed, leastWrites int, job func(n int) *job, finish func(n int)) {
	s.t.Helper()
	n := sampleKillPoint(s.t, leastWrites)
	if long() {
		n = 1
	}
	for killed := true; killed; n++ {
		r := job(n).killAfterWrite(n)
		if killed = r.exit == -1; killed {
			s.t.Logf("killed after %s", r.writes()[n-1])
			expireLock(s)
		} else if r.wantExit(0); n <= leastWrites {
			s.t.Fatalf("the job made fewer than %d writes:\n%s", leastWrites, r.writes())
		}
		finish(n)
		killed = killed && long()
	}
}

// sampleKillPoint chooses one of the first writes. The choice depends on the random seed and the test's name alone, so a test
// that runs by itself is killed where it was in the suite.
func sampleKillPoint(t *testing.T, writes int) int {
	t.Helper()
	n := 1 + rand.New(rand.NewPCG(randomSeed, uint64(crc32.ChecksumIEEE([]byte(t.Name()))))).IntN(writes)
	t.Logf("E2E_RANDOM_SEED=%d chooses write %d of %d", randomSeed, n, writes)
	return n
}

// expireLock spares a test the wait for the Lease of a run that is gone. That run's last request may still be releasing it.
func expireLock(s *seed) {
	s.t.Helper()
	if lease := find[coordinationv1.Lease](s.t, s.Cluster, lockKey); lease != nil {
		patch := client.MergeFrom(lease.DeepCopy())
		lease.Spec.RenewTime = new(metav1.NewMicroTime(time.Now().Add(-time.Minute)))
		must(s.t, client.IgnoreNotFound(s.Cluster.Patch(s.t.Context(), lease, patch)))
	}
}

// wantNoRemainsOfARun fails the test if an installed seed has the lock, bootstrap credentials, or an old configuration.
func wantNoRemainsOfARun(s *seed) {
	s.t.Helper()
	left := s.leftovers()
	named := func(part string) []string {
		return slices.DeleteFunc(slices.Clone(left), func(key string) bool { return !strings.Contains(key, part) })
	}
	if remains := slices.Concat(named("leases/"+lockKey), named("bootstrap-token-"), named("-bootstrap")); len(remains) > 0 {
		s.t.Errorf("left behind: %q", remains)
	}
	if configurations := named("gardenlet-configmap-"); len(configurations) != 1 {
		s.t.Errorf("want one configuration, got %q", configurations)
	}
}
