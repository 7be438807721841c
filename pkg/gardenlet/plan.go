package gardenlet

import (
	"context"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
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
	found, err := j.job.Plan(ctx, model.ToReconcile)
	return j.describePlan(found), err
}

// PlanDelete is Plan for Delete.
func (j *Job) PlanDelete(ctx context.Context) (*Plan, error) {
	found, err := j.job.Plan(ctx, model.ToDelete)
	return j.describePlan(found), err
}
