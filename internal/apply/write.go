package apply

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
)

// Write carries out changes, all at once. It skips nil ones.
func (a Applier) Write(ctx context.Context, changes ...*Change) error {
	writes, ctx := errgroup.WithContext(ctx)
	for _, change := range changes {
		if change != nil {
			writes.Go(func() error { return a.write(ctx, change) })
		}
	}
	return writes.Wait()
}

func (a Applier) write(ctx context.Context, change *Change) (err error) {
	switch change.Action {
	case Delete:
		return a.remove(ctx, change)
	case Replace:
		err = a.remove(ctx, &Change{Ref: change.Ref, Live: change.Live, Unlabelled: true})
	case Update:
		err = a.takeOver(ctx, change.Live, change.Desired)
	case Create:
	}
	if err != nil {
		return err
	}
	if change.Result, err = a.Clusters.Apply(ctx, change.Desired); err == nil {
		progress.From(ctx).Infof("%sd %s", change.Action, change.Ref)
	}
	return err
}
