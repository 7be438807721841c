package gardenlet

import (
	"context"

	"github.com/gardener/gardener/pkg/apis/core"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Plan is what a run would do. It holds no credentials.
type Plan struct {
	SeedName string `json:"seedName"`
	// Operation is reconcile or delete.
	Operation string `json:"operation"`
	// Empty is true if the run would write nothing.
	Empty bool `json:"empty"`
	// Configuration is what changes in the files that the gardenlet reads.
	Configuration []FieldChange `json:"configuration,omitempty"`
	// Changes are in the order in which they happen. They leave out the job's lock and inventory.
	Changes []Change `json:"changes"`
	// Credentials says why the gardenlet gets new credentials, if it does.
	Credentials string `json:"credentials,omitempty"`
	// Restart is nil unless running pods are replaced.
	Restart *Restart      `json:"restart,omitempty"`
	Checks  []CheckResult `json:"checks"`
}

// Change is one action on one object.
type Change struct {
	// Action is create, update, replace or delete.
	Action string `json:"action"`
	// Cluster is garden or seed.
	Cluster   string        `json:"cluster"`
	Kind      string        `json:"kind"`
	Namespace string        `json:"namespace,omitempty"`
	Name      string        `json:"name"`
	Fields    []FieldChange `json:"fields,omitempty"`
	// Implied marks a change that only carries another: a ConfigMap or Secret that is named by its content, or the
	// Deployment when nothing changes in it but what restarts the pods.
	Implied bool `json:"implied,omitempty"`
}

// FieldChange is one difference. An empty side means that the field is not set there.
type FieldChange struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Restart is the replacement of the gardenlet's pods.
type Restart struct {
	Reasons []string `json:"reasons"`
	// ShootOperations is how many are under way, and would be interrupted. It is nil if Shoots cannot be listed.
	ShootOperations *int `json:"shootOperations,omitempty"`
}

// CheckResult is how one check ended.
type CheckResult struct {
	Name string `json:"name"`
	// Outcome is passed, warned, refused, waived or skipped.
	Outcome  string   `json:"outcome"`
	Messages []string `json:"messages,omitempty"`
}

// Plan runs every check and says what Reconcile would do. It writes nothing, and works with read-only credentials.
// If a check refuses, it returns both the plan and the error.
func (j *Job) Plan(ctx context.Context) (*Plan, error) {
	if j.imports().Uninstall != "" {
		return j.PlanDelete(ctx)
	}
	r := &run{Job: j, purpose: snapshot.Reconcile, preview: true}
	return operate(ctx, r, func(ctx context.Context) (*Plan, error) {
		if err := r.open(ctx); err != nil {
			return nil, err
		}
		p, err := planStep(ctx, r, r.planReconcile)
		if p == nil {
			return nil, err
		}
		described := r.describeReconcile(p)
		if described.Restart != nil && !r.options.IntegrationTest {
			described.Restart.ShootOperations = r.shootOperations(ctx)
		}
		return described, err
	})
}

// PlanDelete is Plan for Delete.
func (j *Job) PlanDelete(ctx context.Context) (*Plan, error) {
	r := &run{Job: j, purpose: snapshot.Delete, preview: true}
	return operate(ctx, r, func(ctx context.Context) (*Plan, error) {
		if err := r.open(ctx); err != nil {
			return nil, err
		}
		p, err := planStep(ctx, r, r.planDelete)
		if p == nil {
			return nil, err
		}
		return r.describeDelete(p), err
	})
}

// shootOperations counts page by page, since a seed's Shoots are many and large.
func (r *run) shootOperations(ctx context.Context) *int {
	onSeed, count := client.MatchingFields{core.ShootSeedName: r.applier.SeedName}, 0
	for next := ""; ; {
		var page gardencorev1beta1.ShootList
		if err := r.clusters.Garden.List(ctx, &page, onSeed, client.Limit(100), client.Continue(next)); err != nil {
			r.log.Warnf("How many Shoot operations a restart interrupts is unknown: %v", err)
			return nil
		}
		for _, shoot := range page.Items {
			if last := shoot.Status.LastOperation; last != nil && last.State == gardencorev1beta1.LastOperationStateProcessing {
				count++
			}
		}
		if next = page.Continue; next == "" {
			return &count
		}
	}
}
