package preflight

import (
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/registration"
)

func inUse(in *Input, r *Result) {
	var users []object.Ref
	for _, fact := range in.Users {
		if r.sees(fact.Unseen) {
			users = append(users, fact.Value...)
		}
	}
	if len(users) > 0 {
		r.refuse("Move or delete the Shoots, and wait until their BackupEntries are gone.",
			"Seed %s is used by %s", in.SeedName, object.Summary(users))
	}
}

func gardenletAlive(in *Input, r *Result) {
	if registration.NeedsGardenlet(in.Seed) && in.Deployment == nil {
		r.refuse("Reconcile first, which brings the gardenlet back.",
			"Seed %s has the gardenlet's finalizer, and there is no %s to remove it", in.SeedName, object.Deployment)
	}
}
