package gardenlet

import (
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/diff"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/operation"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/report"
)

// describePlan gives nil if there is no plan.
func (j *Job) describePlan(found *operation.Findings) *Plan {
	if found == nil || found.Plan == nil {
		return nil
	}
	plan := &Plan{
		SeedName: found.Snapshot.Setting.SeedName, Operation: "reconcile", Empty: found.Plan.Empty(),
		Configuration: j.describeFields(found.Summary.Configuration), Credentials: j.redact(found.Plan.CredentialsReason),
		Changes: []Change{}, Checks: []CheckResult{}, Interventions: j.describeInterventions(found.Interventions),
	}
	if found.Plan.RollsBack || found.Plan.NoRollback != "" {
		plan.Rollback = &Rollback{Possible: found.Plan.RollsBack, Reason: j.redact(found.Plan.NoRollback)}
	}
	if found.Snapshot.Setting.Purpose == model.ToDelete {
		plan.Operation = "delete"
	}
	if len(found.Summary.RestartReasons) > 0 {
		plan.Restart = &Restart{Reasons: found.Summary.RestartReasons, ShootOperations: found.ShootOperations}
	}
	for _, entry := range found.Summary.Entries {
		plan.Changes = append(plan.Changes, Change{
			Action: string(entry.Effect), Cluster: string(entry.Ref.Side),
			Kind: entry.Ref.Kind, Namespace: entry.Ref.Namespace, Name: entry.Ref.Name,
			Fields: j.describeFields(entry.Fields), Implied: entry.Implied,
		})
	}
	for _, result := range found.Checks {
		plan.Checks = append(plan.Checks, CheckResult{
			Name: result.Name, Outcome: string(result.Outcome), Messages: j.redactAll(slices.Concat(result.Refusals, result.Warnings)),
		})
	}
	return plan
}

func (j *Job) describeFields(fields []diff.Field) (described []FieldChange) {
	for _, field := range fields {
		from, to := j.job.Secrets.RedactChange(field.From, field.To)
		described = append(described, FieldChange{Path: field.Path, From: from, To: to})
	}
	return described
}

func (j *Job) describeInterventions(found report.Interventions) *Interventions {
	if len(found.Kept) == 0 && found.Paused == nil && !found.RolloutPaused && !found.EmergencyStop {
		return nil
	}
	described := &Interventions{
		Paused: found.Paused != nil, PauseNote: j.redact(ptr.Deref(found.Paused, "")),
		RolloutPaused: found.RolloutPaused, EmergencyStop: found.EmergencyStop,
	}
	for _, field := range found.Kept {
		described.Kept = append(described.Kept, KeptField(field))
	}
	return described
}

// describeStatus gives nil if nothing was found.
func (j *Job) describeStatus(found *operation.Findings) *Status {
	if found == nil {
		return nil
	}
	s := found.Snapshot
	status := &Status{
		SeedName: s.Setting.SeedName, Healthy: len(found.Problems) == 0, Problems: j.redactAll(found.Problems),
		CertificateExpiry: s.CertificateExpiry(), Conditions: []gardencorev1beta1.Condition{}, Drift: j.describePlan(found),
		Interventions: j.describeInterventions(found.Interventions), GardenOnly: found.GardenOnly,
	}
	for _, a := range found.Addons {
		ref := a.Manifest.Ref()
		problem := j.redact(addon.Judge(s.Live(ref)).Missing)
		status.Addons = append(status.Addons, AddonStatus{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, Ready: problem == "", Problem: problem})
	}
	if d := s.View.Deployment; d != nil {
		for _, container := range d.Spec.Template.Spec.Containers {
			if container.Name == known.Deployment.Name {
				status.GardenletImage = container.Image
			}
		}
		status.Rollout = &Rollout{Desired: ptr.Deref(d.Spec.Replicas, 1), Updated: d.Status.UpdatedReplicas, Available: d.Status.AvailableReplicas}
	}
	if seed := s.View.Seed; seed != nil {
		status.GardenletVersion = ptr.Deref(seed.Status.Gardener, gardencorev1beta1.Gardener{}).Version
		if status.LastOperation = seed.Status.LastOperation; status.LastOperation != nil {
			status.LastOperation.Description = j.redact(status.LastOperation.Description)
		}
		for _, condition := range seed.Status.Conditions {
			condition.Message = j.redact(condition.Message)
			status.Conditions = append(status.Conditions, condition)
		}
	}
	return status
}

func (j *Job) redact(text string) string { return j.job.Secrets.Redact(text) }

func (j *Job) redactAll(texts []string) (redacted []string) {
	for _, text := range texts {
		redacted = append(redacted, j.redact(text))
	}
	return redacted
}
