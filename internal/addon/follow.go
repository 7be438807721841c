package addon

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
)

// lastingError is how long a controller may retry before its error counts as final.
const lastingError = 30 * time.Second

// verdict is empty for an add-on that has reached its goal.
type verdict struct {
	missing string
	// failing is true while the controller reports an error, and hopeless if no waiting can help.
	failing, hopeless bool
}

var absent = verdict{missing: "it does not exist", hopeless: true}

// goal is a state to wait for.
type goal struct {
	// name completes "to be".
	name string
	// judge gets nil for an add-on that does not exist.
	judge func(live *object.Object) verdict
}

// await waits until an add-on has reached the goal, or is known not to.
func (g goal) await(ctx context.Context, clusters cluster.Pair, ref object.Ref, timeout time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	w, lastFine := watch.New(clusters), time.Now()
	mirror := watch.Add[unstructured.Unstructured](w, ref)
	err := w.Until(limited, ref.String()+" to be "+g.name, func() ([]string, error) {
		var live *object.Object
		if mirror.One() != nil {
			live = &object.Object{Unstructured: mirror.One(), Side: ref.Side}
		}
		v := g.judge(live)
		if !v.failing {
			lastFine = time.Now()
		}
		switch {
		case v.missing == "":
			return nil, nil
		case v.hopeless:
			return nil, failure.Unhealthy.New("%s is not %s: %s", ref, g.name, v.missing)
		case time.Since(lastFine) >= lastingError:
			return nil, failure.Unhealthy.New("%s has been failing for %s: %s", ref, lastingError, v.missing).
				WithRemedy("Mend what its controller reports, and run again.")
		}
		return []string{v.missing}, nil
	})
	if errors.Is(err, watch.ErrTimeout) && ctx.Err() == nil {
		return failure.Unhealthy.New("%w", err).
			WithRemedy("Mend that, or give this add-on a longer timeout than %s in the imports, and run again.", timeout)
	}
	return err
}
