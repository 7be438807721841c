// Package addon delivers a seed's ManagedResources and Extensions, removes them, and moves their state.
package addon

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

// An add-on carries what its removal needs to know, since by then it has left the imports.
const (
	timeoutAnnotation = object.Prefix + "timeout"
	phaseAnnotation   = object.Prefix + "delete"
	defaultTimeout    = 3 * time.Minute
)

// Addon is one object that a controller acts on.
type Addon struct {
	Manifest *object.Object
	// Content is the Secrets that the manifest refers to. It is empty until the add-on is rendered.
	Content   []*object.Object
	Timeout   time.Duration
	Lifecycle imports.Lifecycle

	// render makes the content, for an add-on that has some.
	render func(context.Context, *Addon, cluster.Pair, model.Registries) error
}

// kind is all that differs between the kinds of add-on. A new kind is one more entry in kinds.
type kind struct {
	// declared gives the imports' add-ons of this kind, with no content yet.
	declared func(*imports.Imports) []*Addon
	// amend fits a delivery to the live add-on, or refuses it. It may be nil.
	amend func(d *Delivery, live *object.Object) error
	// request asks the controller to act on a manifest that is about to be applied. It may be nil.
	request func(manifest *object.Object, now time.Time)
	// judge says what a live add-on is still missing.
	judge func(live *object.Object) verdict
	// release readies an add-on for deletion.
	release func(context.Context, removal) error
}

var kinds = map[schema.GroupKind]kind{
	object.ManagedResourceKind: {declared: declaredResources, judge: judgeResource, release: releaseResource},
	object.ExtensionKind: {
		declared: declaredExtensions, amend: amendExtension, request: requestReconcile, judge: judgeExtension, release: releaseExtension,
	},
}

// Is reports whether an object is of a kind of add-on.
func Is(ref object.Ref) bool {
	_, known := kinds[ref.GroupKind()]
	return known && ref.Side == object.Seed
}

// Declared gives the imports' add-ons without their content, which is enough to remove them.
func Declared(in *imports.Imports) []*Addon {
	var addons []*Addon
	for _, k := range kinds {
		addons = append(addons, k.declared(in)...)
	}
	slices.SortFunc(addons, func(a, b *Addon) int { return a.Manifest.Ref().Compare(b.Manifest.Ref()) })
	for _, addon := range addons {
		object.Annotate(addon.Manifest, timeoutAnnotation, addon.Timeout.String())
	}
	return addons
}

// Render gives the imports' add-ons with their content. With no seed cluster, charts get a recent Kubernetes version.
func Render(ctx context.Context, clusters cluster.Pair, config *model.Config) ([]*Addon, error) {
	addons := Declared(config.Imports)
	errs := make([]error, len(addons))
	var renders errgroup.Group
	renders.SetLimit(8) // Enough to hide a registry's latency.
	for i, addon := range addons {
		renders.Go(func() error {
			if addon.render != nil {
				errs[i] = addon.render(ctx, addon, clusters, config.Registries)
			}
			for _, manifest := range Manifests(addon) {
				manifest.Seal(config.Seed.GetName())
			}
			return nil
		})
	}
	_ = renders.Wait()
	for i, err := range errs {
		if errors.Is(err, errNoShoot) {
			progress.From(ctx).Warnf("%s is left out: %v. Take it out of the imports, or correct its namespace", addons[i].Manifest.Ref(), errNoShoot)
			addons[i], errs[i] = nil, nil
		}
	}
	return slices.DeleteFunc(addons, func(addon *Addon) bool { return addon == nil }), errors.Join(errs...)
}

// Manifests are all objects of these add-ons.
func Manifests(addons ...*Addon) []*object.Object {
	var manifests []*object.Object
	for _, addon := range addons {
		manifests = append(append(manifests, addon.Content...), addon.Manifest)
	}
	return manifests
}

// Missing says what keeps a live add-on from being ready, or nothing if it is.
func Missing(live *object.Object) string { return judge(live).missing }

func judge(live *object.Object) verdict {
	if live == nil {
		return absent
	}
	return kinds[live.Ref().GroupKind()].judge(live)
}
