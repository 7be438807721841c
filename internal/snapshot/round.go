package snapshot

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// round is a set of reads that are all in flight together, so that it costs one round trip.
type round struct {
	clusters cluster.Pair
	snapshot *Snapshot
	start    func(read func(context.Context) error)
	reads    *errgroup.Group
	started  bool

	mutex  sync.Mutex
	denied []string
}

func newRound(ctx context.Context, clusters cluster.Pair, s *Snapshot) *round {
	r := &round{clusters: clusters, snapshot: s}
	r.reads, ctx = errgroup.WithContext(ctx)
	r.start = func(read func(context.Context) error) {
		r.started = true
		r.reads.Go(func() error { return read(ctx) })
	}
	return r
}

func (r *round) idle() bool { return !r.started }

// need starts a read that a run cannot do without. Denials are collected, so that they are reported together.
func (r *round) need(read func(context.Context) error) {
	r.start(func(ctx context.Context) error {
		err := read(ctx)
		if !cluster.IsDenied(err) {
			return err
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.denied = append(r.denied, err.Error())
		return nil
	})
}

// objects reads those of the objects that the snapshot does not have yet.
func (r *round) objects(refs ...object.Ref) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, ref := range refs {
		if _, asked := r.snapshot.objects[ref]; asked || r.clusters.Of(ref.Side) == nil {
			continue
		}
		r.snapshot.objects[ref] = nil
		r.need(func(ctx context.Context) error {
			live, err := r.clusters.Get(ctx, ref)
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.snapshot.objects[ref] = live
			return err
		})
	}
}

func (r *round) wait() error {
	if err := r.reads.Wait(); err != nil || len(r.denied) == 0 {
		return err
	}
	slices.Sort(r.denied)
	return failure.Refused.New("refused by the check permissions, and nothing was written:\n- %s", strings.Join(r.denied, "\n- ")).
		WithRemedy("Grant the rights in docs/permissions.md. The job cannot plan without these reads, so no waiver helps.")
}

// Fact is something that we may lack the right to read. Then Unseen says so, and whoever needs the fact has to say so too.
type Fact[T any] struct {
	Value  T
	Unseen error
}

func learn[T any](r *round, fact *Fact[T], read func(context.Context) (T, error)) {
	r.start(func(ctx context.Context) (err error) {
		if fact.Value, err = read(ctx); cluster.IsDenied(err) {
			fact.Unseen = err
			return nil
		}
		return err
	})
}
