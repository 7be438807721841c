// Package rights asks the clusters whether we may do what a plan needs.
package rights

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// Right is one verb on one object.
type Right struct {
	Verb        string
	Ref         object.Ref
	Subresource string
}

// On gives these verbs on one object.
func On(ref object.Ref, verbs ...string) []Right {
	needed := make([]Right, len(verbs))
	for i, verb := range verbs {
		needed[i] = Right{Verb: verb, Ref: ref}
	}
	return needed
}

// ToWatch is what waiting for these objects needs.
func ToWatch(refs ...object.Ref) []Right {
	var needed []Right
	for _, ref := range refs {
		needed = append(needed, On(ref, "list", "watch")...)
	}
	return needed
}

// ToAwaitGardenlet is what waiting for a rollout and its Seed needs.
func ToAwaitGardenlet(seedName string) []Right {
	return ToWatch(object.Deployment, object.ReplicaSets, object.Pods, object.SeedNamed(seedName), object.SeedLease(seedName))
}

// ToLock is what taking the lock needs, and waiting for it.
func ToLock() []Right {
	leases := object.Lock
	leases.Name = "" // Unlike an apply, a create is authorized before its name is known.
	return append(On(leases, "create"), On(object.Lock, "update", "delete", "list", "watch")...)
}

var verbs = map[apply.Action][]string{
	apply.Create:  {"create", "patch"},
	apply.Update:  {"patch"},
	apply.Replace: {"delete", "create", "patch"},
	apply.Delete:  {"delete"},
}

// ToWrite is what these changes need. It skips nil ones.
func ToWrite(changes ...*apply.Change) []Right {
	var needed []Right
	for _, change := range changes {
		if change == nil {
			continue
		}
		needed = append(needed, On(change.Ref, verbs[change.Action]...)...)
		if change.Awaited() {
			needed = append(needed, ToWatch(change.Ref)...)
		}
		if change.Action == apply.Delete {
			if change.Ref.GroupKind() == object.ExtensionKind { // Its deletion has to be confirmed.
				needed = append(needed, On(change.Ref, "patch")...)
			}
			continue
		}
		// Kubernetes lets nobody hand out rights that they lack, unless they have these.
		switch change.Ref.GroupKind() {
		case object.RoleKind, object.ClusterRoleKind:
			needed = append(needed, On(change.Ref, "escalate")...)
		case object.RoleBindingKind, object.ClusterRoleBindingKind:
			role := change.Ref
			role.Kind, role.Name = change.Desired.Text("roleRef", "kind"), change.Desired.Text("roleRef", "name")
			needed = append(needed, On(role, "bind")...)
		}
	}
	return needed
}

// Lacking describes the rights that we do not have, object by object.
func Lacking(ctx context.Context, clusters cluster.Pair, needed []Right) ([]string, error) {
	needed = slices.Compact(slices.SortedFunc(slices.Values(needed), Right.compare))
	allowed := make([]bool, len(needed))
	reviews, ctx := errgroup.WithContext(ctx)
	for i, right := range needed {
		reviews.Go(func() (err error) {
			allowed[i], err = right.review(ctx, clusters.Of(right.Ref.Side))
			return cluster.Failed("reviewing our rights on", right.Ref, err)
		})
	}
	if err := reviews.Wait(); err != nil {
		return nil, err
	}

	var targets []string
	denied := map[string][]string{}
	for i, right := range needed {
		if target := right.target(); !allowed[i] {
			targets, denied[target] = append(targets, target), append(denied[target], right.Verb)
		}
	}
	var lacking []string
	for _, target := range slices.Compact(targets) {
		lacking = append(lacking, strings.Join(denied[target], ", ")+" "+target)
	}
	return lacking, nil
}

func (r Right) compare(other Right) int {
	return cmp.Or(r.Ref.Compare(other.Ref), cmp.Compare(r.Subresource, other.Subresource), cmp.Compare(r.Verb, other.Verb))
}

func (r Right) review(ctx context.Context, c *cluster.Cluster) (bool, error) {
	mapping, err := c.RESTMapper().RESTMapping(r.Ref.GroupKind())
	if err != nil {
		return false, err
	}
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: r.Verb, Group: r.Ref.Group, Resource: mapping.Resource.Resource, Subresource: r.Subresource,
			Namespace: r.Ref.Namespace, Name: r.Ref.Name,
		},
	}}
	err = c.Create(ctx, review)
	return review.Status.Allowed, err
}

func (r Right) target() string {
	if r.Subresource != "" {
		return fmt.Sprintf("%s of %s in the %s cluster", r.Subresource, r.Ref, r.Ref.Side)
	}
	return fmt.Sprintf("%s in the %s cluster", r.Ref, r.Ref.Side)
}
