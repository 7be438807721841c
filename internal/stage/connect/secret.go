package connect

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/kubeconfig"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// bySecret connects with the kubeconfig in a Secret of the garden.
func bySecret(ctx context.Context, clusters cluster.Pair, source *imports.KubeconfigSecret) (*cluster.Cluster, error) {
	ref := object.Garden.Ref(object.SecretKind, source.Namespace, source.Name)
	secret, err := cluster.Read[corev1.Secret](ctx, clusters, ref)
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, failure.Invalid.New("seedKubeconfigSecret: the garden has no %s", ref).
			WithRemedy("Create that Secret, or correct its namespace and name.")
	}
	content, ok := secret.Data[source.Key]
	if !ok {
		return nil, failure.Invalid.New("seedKubeconfigSecret.key: %s has no key %q; its keys are %q",
			ref, source.Key, slices.Sorted(maps.Keys(secret.Data))).
			WithRemedy("Name the key that holds the kubeconfig.")
	}
	config, err := kubeconfig.Parse(content)
	if err != nil {
		return nil, failure.Invalid.New("seedKubeconfigSecret: key %q of %s: %w", source.Key, ref, err).
			WithRemedy("Put a kubeconfig with inline credentials into that Secret.")
	}
	return cluster.Connect(ctx, object.Seed, config, known.Kinds)
}
