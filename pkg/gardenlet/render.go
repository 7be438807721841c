package gardenlet

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Render gives the manifests that the input alone determines, Secrets included. It uses no cluster, so it lacks what a
// run adds from them: bootstrap credentials, and what a Shoot supplies.
func (j *Job) Render(ctx context.Context) ([]*unstructured.Unstructured, error) {
	r := &run{Job: j, purpose: snapshot.Reconcile, preview: true}
	return operate(ctx, r, func(ctx context.Context) ([]*unstructured.Unstructured, error) {
		if err := r.needImage(); err != nil {
			return nil, err
		}
		return r.renderOffline(ctx)
	})
}

// Validate is what is left to check without a cluster after New: that all renders.
// Input that names no image is valid, with a warning, since a descriptor may come later.
func (j *Job) Validate(ctx context.Context) error {
	r := &run{Job: j, purpose: snapshot.Reconcile, preview: true}
	_, err := operate(ctx, r, func(ctx context.Context) ([]*unstructured.Unstructured, error) {
		if err := r.needImports(); err != nil {
			return nil, err
		}
		if r.needImage() != nil {
			r.log.Warn("The input names no gardenlet image: a reconcile needs a component descriptor, or deploymentConfiguration.image")
		}
		return r.renderOffline(ctx)
	})
	return err
}

func (r *run) renderOffline(ctx context.Context) ([]*unstructured.Unstructured, error) {
	r.desired.Config = r.config
	if r.imports().Shoot != nil {
		r.log.Warn("What the Shoot supplies is neither shown nor checked here: plan does both")
	}
	if err := r.render(ctx); err != nil {
		return nil, err
	}
	var manifests []*unstructured.Unstructured
	for _, manifest := range slices.Concat(r.desired.Offline(), addon.Manifests(r.desired.Addons...)) {
		manifests = append(manifests, manifest.Unstructured)
	}
	return manifests, nil
}
