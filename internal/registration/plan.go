// Package registration keeps the garden's Seed object what the imports say, and removes it.
package registration

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/utils"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/diff"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/inventory"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// claimsAnnotation is on a Seed that we register ourselves, which has no inventory. Unlike a label, it survives the
// start of a gardenlet.
const claimsAnnotation = object.Prefix + "claims"

var visiblePath = []string{"spec", "settings", "scheduling", "visible"}

// Plan is the difference between the live Seed and the imports'. The zero value has none.
type Plan struct {
	// Create is true if the Seed does not exist.
	Create bool
	// Fields are what changes in a Seed that does.
	Fields []diff.Field
	// Cordon describes what an operator has set to keep Shoots away. It is kept.
	Cordon []string
	// DryRun is the garden's objection to the Seed, or to our asking.
	DryRun error
	// Claims are the imports', and Earlier those of the runs before.
	Claims, Earlier inventory.Claims

	clusters cluster.Pair
	wanted   *object.Object
}

// Registered reports whether we registered this Seed ourselves.
func Registered(seed *object.Object) bool {
	return seed.Annotation(claimsAnnotation) != "" || seed != nil && seed.OwnedBy(seed.GetName())
}

// Prepare lets the garden judge the Seed in a dry run, which also shows what would change.
func Prepare(ctx context.Context, clusters cluster.Pair, s *snapshot.Snapshot) (*Plan, error) {
	live := s.Live(object.SeedNamed(s.SeedName))
	p := &Plan{
		Create:   live == nil,
		Claims:   claimsOf(&s.Config.Configuration.SeedConfig.SeedTemplate),
		Earlier:  s.Inventory.Claims,
		clusters: clusters,
		wanted:   &object.Object{Unstructured: s.Config.Seed.DeepCopy(), Side: object.Garden},
	}
	if s.Running != nil {
		p.Earlier = p.Earlier.Union(claimsOf(&s.Running.SeedConfig.SeedTemplate))
	}
	if s.Config.Imports.RegisterOnly {
		_ = json.Unmarshal([]byte(live.Annotation(claimsAnnotation)), &p.Earlier) // None, if it is missing.
		claims, _ := json.Marshal(p.Claims)
		object.Annotate(p.wanted.Own(s.SeedName), claimsAnnotation, string(claims))
	}
	if s.PlainGarden || live.Terminating() {
		p.Create = false
		return p, nil
	}

	var next *object.Object
	next, p.Cordon = p.merge(live)
	result, err := p.send(ctx, next, p.Create, true)
	if cluster.IsDenied(err) || cluster.IsRefused(err) || apierrors.IsNotFound(err) {
		p.DryRun = err
		result, err = withDefaults(next)
	}
	if err == nil && live != nil {
		p.Fields = object.Diff(live, result)
	}
	return p, cluster.Failed("trying", p.wanted.Ref(), err)
}

// Differs reports whether the Seed is missing or has to change.
func (p *Plan) Differs() bool { return p.Create || len(p.Fields) > 0 }

// Write creates or updates the Seed.
func (p *Plan) Write(ctx context.Context) error {
	ref := p.wanted.Ref()
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return cluster.Failed("writing", ref, retry.OnError(cluster.Conflicts, raced, func() error {
		live, err := p.clusters.Get(ctx, ref)
		if err == nil {
			next, _ := p.merge(live)
			_, err = p.send(ctx, next, live == nil, false)
		}
		return err
	}))
}

// Unclaims reports whether labels or annotations have left the imports.
func (p *Plan) Unclaims() bool { return len(p.leftLabels())+len(p.leftAnnotations()) > 0 }

// Unclaim removes those from the Seed. A gardenlet only ever adds annotations.
func (p *Plan) Unclaim(ctx context.Context) error {
	removal := func(keys []string) map[string]any {
		nulls := map[string]any{}
		for _, key := range keys {
			nulls[key] = nil
		}
		return nulls
	}
	metadata := map[string]any{"labels": removal(p.leftLabels()), "annotations": removal(p.leftAnnotations())}
	_, err := p.clusters.Set(ctx, p.wanted.Ref(), metadata, "metadata")
	return err
}

func (p *Plan) leftLabels() []string { return without(p.Earlier.Labels, p.wanted.GetLabels()) }
func (p *Plan) leftAnnotations() []string {
	return without(p.Earlier.Annotations, p.wanted.GetAnnotations())
}

func without(keys []string, kept map[string]string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		_, ok := kept[key]
		return ok
	})
}

// merge is the live Seed with our spec, labels and annotations, and with its cordon.
func (p *Plan) merge(live *object.Object) (next *object.Object, cordon []string) {
	if live == nil {
		return p.wanted.Copy(), nil
	}
	next = live.Copy()
	next.Object["spec"] = p.wanted.Copy().Object["spec"]
	merged := func(live, wanted map[string]string, left []string) map[string]string {
		result := utils.MergeStringMaps(live, wanted)
		maps.DeleteFunc(result, func(key, _ string) bool { return slices.Contains(left, key) })
		return result
	}
	next.SetLabels(merged(live.GetLabels(), p.wanted.GetLabels(), p.leftLabels()))
	next.SetAnnotations(merged(live.GetAnnotations(), p.wanted.GetAnnotations(), p.leftAnnotations()))

	ours := p.Claims.Union(p.Earlier)
	liveTaints, _ := live.Field("spec", "taints").([]any)
	for _, taint := range liveTaints {
		if key, _ := taint.(map[string]any)["key"].(string); !slices.Contains(ours.Taints, key) {
			taints, _ := next.Field("spec", "taints").([]any)
			_ = unstructured.SetNestedSlice(next.Object, append(taints, taint), "spec", "taints")
			cordon = append(cordon, fmt.Sprintf("the taint %q", key))
		}
	}
	if live.Field(visiblePath...) == false && !ours.Invisible {
		_ = unstructured.SetNestedField(next.Object, false, visiblePath...)
		cordon = append(cordon, "settings.scheduling.visible: false")
	}
	return next, cordon
}

func (p *Plan) send(ctx context.Context, seed *object.Object, create, dryRun bool) (*object.Object, error) {
	garden, result := client.Client(p.clusters.Garden), seed.Copy()
	if dryRun {
		garden = client.NewDryRunClient(garden)
	}
	switch {
	case create:
		if err := garden.Create(ctx, result.Unstructured); !dryRun || !apierrors.IsAlreadyExists(err) {
			return result, err
		}
		return result, nil // The gardenlet has just registered it, and admission has passed.
	case dryRun:
		result.SetResourceVersion("") // Its status changes all the time, and is not ours to compare.
		return result, retry.RetryOnConflict(cluster.Conflicts, func() error { return garden.Update(ctx, result.Unstructured) })
	default:
		return result, garden.Update(ctx, result.Unstructured)
	}
}

// withDefaults guesses what the garden would make of a Seed, for when it does not say.
func withDefaults(seed *object.Object) (*object.Object, error) {
	typed, err := object.As[gardencorev1beta1.Seed](seed)
	if err != nil {
		return nil, err
	}
	gardencorev1beta1.SetObjectDefaults_Seed(typed)
	return object.New(seed.Ref(), gardencorev1beta1.SchemeGroupVersion.Version, typed), nil
}

func claimsOf(seed *gardencorev1beta1.SeedTemplate) inventory.Claims {
	claims := inventory.Claims{Labels: slices.Sorted(maps.Keys(seed.Labels)), Annotations: slices.Sorted(maps.Keys(seed.Annotations))}
	for _, taint := range seed.Spec.Taints {
		claims.Taints = append(claims.Taints, taint.Key)
	}
	settings := seed.Spec.Settings
	claims.Invisible = settings != nil && settings.Scheduling != nil && !settings.Scheduling.Visible
	return claims.Union(inventory.Claims{})
}

// AskToRetry makes the gardenlet work on the Seed now.
func AskToRetry(ctx context.Context, clusters cluster.Pair, seedName string) error {
	_, err := clusters.Set(ctx, object.SeedNamed(seedName), v1beta1constants.GardenerOperationReconcile,
		"metadata", "annotations", v1beta1constants.GardenerOperation)
	return err
}
