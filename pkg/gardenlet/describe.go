package gardenlet

import (
	"slices"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/diff"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/plan"
)

func (r *run) describeReconcile(p *plan.Reconcile) *Plan {
	story := p.Story()
	described := r.describe("reconcile", p.Empty(), story.Entries)
	described.Configuration, described.Credentials = r.describeFields(story.Configuration), r.log.Redact(p.Credentials.Reason)
	if len(story.RestartReasons) > 0 {
		described.Restart = &Restart{Reasons: story.RestartReasons}
	}
	return described
}

func (r *run) describeDelete(p *plan.Delete) *Plan {
	var entries []plan.Entry
	for _, change := range p.Changes() {
		if change.Ref != object.Inventory {
			entries = append(entries, plan.Entry{Action: apply.Delete, Ref: change.Ref})
		}
	}
	if p.Seed != nil {
		entries = slices.Insert(entries, len(p.Orphans)+len(p.Addons), plan.Entry{Action: apply.Delete, Ref: p.Seed.Ref()})
	}
	described := r.describe("delete", p.Empty(), entries)
	if p.Repair != nil {
		described.Credentials = r.log.Redact(p.Repair.Reason)
	}
	return described
}

func (r *run) describe(operation string, empty bool, entries []plan.Entry) *Plan {
	described := &Plan{SeedName: r.applier.SeedName, Operation: operation, Empty: empty, Changes: []Change{}, Checks: []CheckResult{}}
	for _, entry := range entries {
		described.Changes = append(described.Changes, Change{
			Action: string(entry.Action), Cluster: string(entry.Ref.Side),
			Kind: entry.Ref.Kind, Namespace: entry.Ref.Namespace, Name: entry.Ref.Name,
			Fields: r.describeFields(entry.Fields), Implied: entry.Implied,
		})
	}
	for _, result := range r.checks {
		described.Checks = append(described.Checks, CheckResult{
			Name: result.Name, Outcome: string(result.Outcome), Messages: r.redactAll(slices.Concat(result.Refusals, result.Warnings)),
		})
	}
	return described
}

func (r *run) describeFields(fields []diff.Field) []FieldChange {
	var described []FieldChange
	for _, field := range fields {
		from, to := r.log.RedactChange(field.From, field.To)
		described = append(described, FieldChange{Path: field.Path, From: from, To: to})
	}
	return described
}

func (r *run) redactAll(texts []string) []string {
	for i, text := range texts {
		texts[i] = r.log.Redact(text)
	}
	return texts
}
