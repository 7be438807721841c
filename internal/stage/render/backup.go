package render

import (
	"cmp"
	"context"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	securityv1alpha1 "github.com/gardener/gardener/pkg/apis/security/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// shootCredentials reads the infrastructure credentials that a Shoot's binding points to.
func shootCredentials(ctx context.Context, clusters cluster.Pair, shoot *gardencorev1beta1.Shoot) (map[string][]byte, error) {
	kind, field, name := securityv1alpha1.Kind("CredentialsBinding"), "credentialsRef", shoot.Spec.CredentialsBindingName
	if name == nil {
		kind, field = gardencorev1beta1.Kind("SecretBinding"), "secretRef"
		name = shoot.Spec.SecretBindingName
	}
	invalid := func(format string, args ...any) error {
		return failure.Invalid.New("shoot.copyBackupCredentials: "+format, args...).
			WithRemedy("Give seedBackupCredentials instead, or point spec.backup.credentialsRef at credentials that exist.")
	}
	if name == nil {
		return nil, invalid("%s has no credentials", known.Shoot(shoot.Namespace, shoot.Name))
	}

	ref := object.Garden.Ref(kind, shoot.Namespace, *name)
	binding, err := clusters.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	if binding == nil {
		return nil, invalid("the garden has no %s", ref)
	}
	if bound := binding.Text(field, "kind"); bound != "" && bound != object.SecretKind.Kind {
		return nil, invalid("%s points to a %s, and only a Secret can be copied", ref, bound)
	}

	ref = object.Garden.Ref(object.SecretKind, cmp.Or(binding.Text(field, "namespace"), shoot.Namespace), binding.Text(field, "name"))
	secret, err := cluster.Read[corev1.Secret](ctx, clusters, ref)
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, invalid("the garden has no %s", ref)
	}
	return secret.Data, nil
}
