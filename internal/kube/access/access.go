// Package access asks the clusters whether we may do what a plan needs.
package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/parallel"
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

// Lacking describes the rights that we do not have, object by object.
func Lacking(ctx context.Context, clusters cluster.Pair, needed []Right) ([]string, error) {
	needed = slices.Compact(slices.SortedFunc(slices.Values(needed), Right.compare))
	allowed, err := parallel.Map(ctx, needed, func(ctx context.Context, right Right) (bool, error) {
		allowed, err := right.review(ctx, clusters.Of(right.Ref.Side))
		return allowed, cluster.Failed("reviewing our rights on", right.Ref, err)
	})
	if err != nil {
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
