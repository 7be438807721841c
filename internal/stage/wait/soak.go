package wait

import (
	"context"
	"strings"
	"time"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/health"
)

// Stays watches that the seed is healthy until a time by the garden's clock. What is merely under way, such as the
// gardenlet's hourly work on the Seed, is awaited.
func (w *Waiter) Stays(ctx context.Context, until time.Time) error {
	watcher, look := w.watchGardenlet(health.Healthy)
	crashes := health.NewCrashDetector(w.Before.View.Pods)
	err := watcher.Until(ctx, "the end of the soak", func() ([]string, error) {
		w.View = look()
		verdict := health.Judge(w.View, health.Healthy, w.Conditions)
		if err := crashes.Check(w.View); err != nil {
			return nil, err
		}
		if len(verdict.Faults) > 0 {
			return nil, failure.Unhealthy.New("the seed has turned unhealthy during its soak:\n- %s", strings.Join(verdict.Faults, "\n- ")).
				WithRemedy("Mend the cause, or reconcile with the previous imports.")
		}
		if w.View.Now.Before(until) {
			return append(verdict.Missing, "it lasts until "+until.UTC().Format(time.TimeOnly)+" UTC"), nil
		}
		return verdict.Missing, nil
	})
	return w.explain(ctx, err)
}
