package gardenlet

import (
	"context"
	"time"
)

// Survey is what someone who changes many seeds has to know of one beforehand.
type Survey struct {
	// Plan is nil if none could be made.
	Plan *Plan
	// SetAside says how someone has taken the seed out of service on purpose, if they have.
	SetAside string
	// Settled is true if Reconcile would succeed at once, and write nothing.
	Settled bool
	// Sick is true if the seed is not healthy, and the plan would not restart or change it.
	Sick bool
	// Unchanged is how long ago the seed was last changed or rolled out.
	Unchanged time.Duration
	// Cluster and IngressDomain must differ from seed to seed. Either is empty if the seed has none.
	Cluster, IngressDomain string
}

// Survey is Plan with more to tell, and never nil. With writesLater, credentials that could not carry the plan out are
// refused. A seed that is set aside is no error, whatever the checks say of it.
func (j *Job) Survey(ctx context.Context, writesLater bool) (*Survey, error) {
	s, err := j.job.Survey(ctx, writesLater)
	return &Survey{
		Plan: j.describePlan(s.Findings), SetAside: s.SetAside, Settled: s.Settled, Sick: s.Sick, Unchanged: s.Unchanged,
		Cluster: s.Cluster, IngressDomain: s.IngressDomain,
	}, err
}

// Soak returns once the seed has been unchanged for the given time, and fails as soon as it is unhealthy. The time
// counts from the last change that the clusters record, and so may be over already.
func (j *Job) Soak(ctx context.Context, duration time.Duration) error {
	return j.job.Soak(ctx, duration)
}
