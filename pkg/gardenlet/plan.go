package gardenlet

import (
	"cmp"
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
	// Rollback is nil unless rollbackOnFailure is set and there is a rollout that may fail.
	Rollback *Rollback `json:"rollback,omitempty"`
	// Interventions is nil if there are none.
	Interventions *Interventions `json:"interventions,omitempty"`
}

// Rollback says whether a rollout that fails would be undone.
type Rollback struct {
	Possible bool `json:"possible"`
	// Reason says why not.
	Reason string `json:"reason,omitempty"`
}

// Interventions are what people have done to a seed beside the job.
type Interventions struct {
	// Kept is what others have set on the gardenlet's Deployment, and the job keeps.
	Kept []KeptField `json:"kept,omitempty"`
	// Paused is true if the Deployment has the annotation that makes the job refuse, and PauseNote is its value.
	Paused    bool   `json:"paused,omitempty"`
	PauseNote string `json:"pauseNote,omitempty"`
	// RolloutPaused is the Deployment's spec.paused.
	RolloutPaused bool `json:"rolloutPaused,omitempty"`
	// EmergencyStop is true if the Seed tells the gardenlet to reconcile no Shoots.
	EmergencyStop bool `json:"emergencyStop,omitempty"`
}

// KeptField is one field, and the field manager that has set it.
type KeptField struct {
	Path    string `json:"path"`
	Manager string `json:"manager"`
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

// Diff says what Plan would if another job's imports were running. It uses no cluster, and so runs no check. For a seed that
// is not installed, that job is nil.
func (j *Job) Diff(ctx context.Context, running *Job) (*Plan, error) {
	found, err := j.job.Diff(ctx, cmp.Or(running, &Job{}).job)
	return j.describePlan(found), err
}
