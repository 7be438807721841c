package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/parallel"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/pkg/gardenlet"
)

// Result is what has become of a seed.
type Result string

// The results.
const (
	Unchanged  Result = "Unchanged"
	Changed    Result = "Changed"
	Skipped    Result = "Skipped"
	RolledBack Result = "RolledBack"
	Failed     Result = "Failed"
	NotStarted Result = "NotStarted"
)

// SeedResult is one seed's part of a reconcile. It holds no credentials.
type SeedResult struct {
	Name   string `json:"name"`
	Wave   string `json:"wave"`
	Result Result `json:"result"`
	// Reason says why the seed was skipped.
	Reason string `json:"reason,omitempty"`
	// ExitCode, Error and Remedy are those of the seed's own failure.
	ExitCode int      `json:"exitCode,omitempty"`
	Error    string   `json:"error,omitempty"`
	Remedy   string   `json:"remedy,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func (r *SeedResult) fail(err error) {
	if err == nil {
		return
	}
	r.Result, r.ExitCode, r.Error, r.Remedy = Failed, gardenlet.ExitCode(err), err.Error(), gardenlet.Remedy(err)
	if errors.Is(err, gardenlet.ErrRolledBack) {
		r.Result = RolledBack
	}
}

// Reconcile checks all chosen seeds, and then changes them wave by wave. After a failure it starts no further seed, and lets
// those under way finish. It returns every seed's result, also with an error, whose exit code is the first failure's.
func (f *Fleet) Reconcile(ctx context.Context) ([]SeedResult, error) {
	if err := f.needAccess(); err != nil {
		return nil, err
	}
	err := f.survey(ctx, true)
	if f.halted = false; err == nil {
		err = (&rollout{fleet: f, current: true}).run(ctx)
	}
	results := make([]SeedResult, len(f.members))
	for i, m := range f.members {
		results[i] = m.result
	}
	return results, err
}

// rollout is the state of one reconcile. The fleet's mutex guards it while seeds are at work.
type rollout struct {
	fleet *Fleet
	// current is true until time has passed over some seed. Until then, what the survey saw still holds.
	current  bool
	failures []error
}

func (r *rollout) run(ctx context.Context) error {
	for i, w := range r.fleet.waves {
		active := slices.DeleteFunc(slices.Clone(w.members), func(m *member) bool { return m.result.Result == Skipped })
		// A seed that is sick already halts the run before any other of its wave changes.
		current := r.current
		for _, changing := range []bool{false, true} {
			turn := slices.DeleteFunc(slices.Clone(active), func(m *member) bool { return (m.changes() && !m.survey.Sick) != changing })
			parallel.All(w.parallel, turn, func(m *member) { r.reconcile(ctx, m, current) })
		}
		if len(r.failures) == 0 && ctx.Err() == nil && w.soak > 0 {
			r.soak(ctx, w, active)
		}
		if len(r.failures) > 0 {
			return errors.Join(r.failures...)
		}
		if ctx.Err() != nil {
			return failure.Unexpected.New("interrupted: %w", context.Cause(ctx))
		}
		if i < len(r.fleet.waves)-1 && !slices.ContainsFunc(w.members, func(m *member) bool { return m.result.Result != Skipped }) {
			return failure.Refused.New("every seed of the wave %s is skipped, so it proves nothing for the waves after it", w.name).
				WithRemedy("Bring one of its seeds back into service, or go on without them by --exclude.")
		}
	}
	return nil
}

func (r *rollout) reconcile(ctx context.Context, m *member, current bool) {
	if current && m.survey.Settled {
		r.finish(m, Unchanged, nil)
		return
	}
	r.fleet.mutex.Lock()
	stop := r.fleet.halted || ctx.Err() != nil
	r.current = false
	r.fleet.mutex.Unlock()
	if stop {
		return
	}
	// Someone may have set the seed aside while earlier waves ran.
	var err error
	if !current {
		if m.survey, err = m.job.Survey(ctx, true); m.survey.SetAside != "" {
			r.finish(m, Skipped, r.fleet.skip(m))
			return
		} else if err != nil || m.survey.Settled {
			r.finish(m, Unchanged, err)
			return
		}
	}
	m.reconciling = true
	_, err = m.job.Reconcile(ctx)
	if m.reconciling = false; err != nil && m.survey.Sick && gardenlet.ExitCode(err) == int(failure.Unhealthy) {
		sick := failure.Of(err)
		sick.Remedy = fmt.Sprintf("The seed was unhealthy before this run. Mend it, or go on without it by --exclude %s.", m.seed.Name)
		err = &sick
	}
	if m.job.Wrote() {
		r.finish(m, Changed, err)
	} else {
		r.finish(m, Unchanged, err)
	}
}

// soak ends for all seeds with the first that fails.
func (r *rollout) soak(ctx context.Context, w wave, active []*member) {
	soaking := slices.DeleteFunc(active, func(m *member) bool {
		return m.result.Result == Skipped || m.survey.Settled && m.survey.Unchanged >= w.soak
	})
	r.current = r.current && len(soaking) == 0
	_ = parallel.Each(ctx, soaking, func(ctx context.Context, m *member) error {
		err := m.job.Soak(ctx, w.soak)
		if err != nil && ctx.Err() == nil {
			r.finish(m, Failed, err)
		}
		return err
	})
}

func (r *rollout) finish(m *member, result Result, err error) {
	f := r.fleet
	f.mutex.Lock()
	defer f.mutex.Unlock()
	m.result.Result = result
	for _, warning := range m.job.Warnings() {
		if !slices.Contains(m.result.Warnings, warning) {
			m.result.Warnings = append(m.result.Warnings, warning)
		}
	}
	if m.result.fail(err); err != nil {
		f.halted, r.failures = true, append(r.failures, fmt.Errorf("%s: %w", m.seed.Name, err))
	}
	if f.options.Finished != nil {
		f.options.Finished(m.result)
	} else {
		m.log.WithField("result", m.result.Result).Info(m.result.Result)
	}
}
