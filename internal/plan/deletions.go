package plan

import (
	"context"
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	tokenapi "k8s.io/cluster-bootstrap/token/api"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/inventory"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Deletions are objects that go, in the order of the fields.
type Deletions struct {
	Addons  []*apply.Change
	Objects []*apply.Change
	// Credentials are the Secrets that the rest might still have needed.
	Credentials []*apply.Change
	Namespaces  []*apply.Change
	// Held are deleted already, and wait for another's finalizer.
	Held []object.Ref
}

// Changes are all of the deletions.
func (d Deletions) Changes() []*apply.Change {
	return slices.Concat(d.Addons, d.Objects, d.Credentials, d.Namespaces)
}

// planDeletions keeps those of the candidates that exist, are ours, and serve nobody else.
func planDeletions(
	ctx context.Context, applier apply.Applier, s *snapshot.Snapshot, ours inventory.Inventory, candidates []object.Ref,
) (Deletions, error) {
	var d Deletions
	for _, ref := range candidates {
		live := s.Live(ref)
		if !ours.Owns(live) || shared(s, ref) {
			continue
		}
		change := &apply.Change{Action: apply.Delete, Ref: ref, Live: live, Unlabelled: !live.OwnedBy(s.SeedName)}
		switch {
		case addon.Is(ref):
			d.Addons = append(d.Addons, change)
		case live.Terminating() && len(live.GetFinalizers()) > 0 && ref != object.Deployment:
			progress.From(ctx).Warn(apply.Held(live))
			d.Held = append(d.Held, ref)
		case ref.GroupKind() == object.NamespaceKind:
			d.Namespaces = append(d.Namespaces, change)
		case ref.GroupKind() == object.SecretKind:
			d.Credentials = append(d.Credentials, change)
		default:
			d.Objects = append(d.Objects, change)
		}
	}
	if s.PlainGarden || !slices.ContainsFunc(d.Credentials, isBackupSecret) {
		return d, nil
	}

	var seeds gardencorev1beta1.SeedList
	if err := applier.Clusters.Garden.List(ctx, &seeds); err != nil {
		return d, cluster.Failed("listing", object.SeedNamed(""), err)
	}
	d.Credentials = slices.DeleteFunc(d.Credentials, func(change *apply.Change) bool {
		i := slices.IndexFunc(seeds.Items, func(seed gardencorev1beta1.Seed) bool {
			return seed.Name != s.SeedName && slices.Contains(snapshot.CredentialsOf(&seed.Spec), change.Ref)
		})
		if i >= 0 {
			progress.From(ctx).Warnf("%s stays, because Seed %s refers to it", change.Ref, seeds.Items[i].Name)
		}
		return i >= 0
	})
	return d, nil
}

// isBackupSecret tells it from the only other Secret that we make in the garden, the bootstrap token.
func isBackupSecret(change *apply.Change) bool {
	return change.Ref.Side == object.Garden && change.Ref.GroupKind() == object.SecretKind &&
		!strings.HasPrefix(change.Ref.Name, tokenapi.BootstrapTokenSecretPrefix)
}

// helmRelease is the annotation by which Helm names an object's release.
const helmRelease = "meta.helm.sh/release-name"

// shared is true of a PriorityClass that others rely on: the garden in the same cluster, or whoever made it.
func shared(s *snapshot.Snapshot, ref object.Ref) bool {
	live := s.Live(ref)
	if live == nil || ref.GroupKind() != object.PriorityClassKind {
		return false
	}
	// It came with the gardenlet that we adopt if the two are of one Helm release, or if neither is of any.
	release, deployment := live.Annotation(helmRelease), s.Live(object.Deployment)
	adopted := release == deployment.Annotation(helmRelease) && (release != "" || deployment != nil && !deployment.OwnedBy(s.SeedName))
	return s.RunsGarden || !s.Inventory.Owns(live) && !live.OwnedBy(s.SeedName) && !adopted
}
