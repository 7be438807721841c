package check

import (
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

func inUse(in *Input, r *Result) {
	var users []object.Ref
	for _, fact := range in.Snapshot.Users {
		found, _ := see(r, fact)
		users = append(users, object.Refs(found)...)
	}
	if len(users) > 0 {
		r.refuse("Move or delete the Shoots, and wait until their BackupEntries are gone.",
			"Seed %s is used by %s", in.Snapshot.Setting.SeedName, object.Summary(users))
	}
}

func gardenletAlive(in *Input, r *Result) {
	if health.NeedsGardenlet(in.Snapshot.View.Seed) && in.Snapshot.View.Deployment == nil {
		r.refuse("Reconcile first, which brings the gardenlet back.",
			"Seed %s has the gardenlet's finalizer, and there is no %s to remove it", in.Snapshot.Setting.SeedName, known.Deployment)
	}
}
