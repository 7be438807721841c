package preflight

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/bootstrap"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

func admission(in *Input, r *Result) {
	for _, objection := range in.Objections {
		switch message := objection.Error(); {
		case cluster.IsDenied(objection) && in.Preview:
			r.warn("cannot see its facts, since these credentials may not dry-run the Seed")
		case cluster.IsDenied(objection):
			r.sees(objection)
		case in.NewBackup != nil && strings.Contains(message, strconv.Quote(in.NewBackup.Name)+" not found"):
			r.warn("the garden could not judge the Seed, since this run has yet to create %s", in.NewBackup)
		default:
			r.refuse("Correct the imports.", "%s", message)
		}
	}
}

func credentials(in *Input, r *Result) {
	for _, ref := range slices.SortedFunc(maps.Keys(in.Credentials), object.Ref.Compare) {
		if fact := in.Credentials[ref]; r.sees(fact.Unseen) && !fact.Value {
			r.refuse("Create it, or correct the reference. The job creates only a backup Secret, from seedBackupCredentials.",
				"the %s cluster has no %s", ref.Side, ref)
		}
	}
	if in.ForeignBackup != nil {
		r.refuse("Leave seedBackupCredentials out to use that Secret as it is. A waiver overwrites it, and makes it ours.",
			"%s is not ours, and differs from seedBackupCredentials", in.ForeignBackup)
	}
	if expiry := bootstrap.ExpiryOf([]byte(in.Config.Imports.GardenletKubeconfig)); !expiry.IsZero() && in.Now.After(expiry) {
		r.refuse("Give a new one, or let the gardenlet bootstrap itself.",
			"the certificate in gardenletKubeconfig expired at %s", expiry.UTC().Format(time.RFC3339))
	}
}

func permissions(in *Input, r *Result) {
	switch {
	case !r.sees(in.Unreviewed), len(in.Lacking) == 0:
	case in.Preview:
		r.warn("these credentials could not carry this plan out: for one, they may not %s", in.Lacking[0])
	default:
		r.refuse("Grant them, as docs/permissions.md shows:\n    "+strings.Join(in.Lacking, "\n    "),
			"these credentials lack rights that the plan needs")
	}
}
