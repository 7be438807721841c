package target

import (
	"cmp"
	"context"
	"fmt"
	"time"

	authenticationv1alpha1 "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	securityv1alpha1 "github.com/gardener/gardener/pkg/apis/security/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/kubeconfig"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
)

// kubeconfigLifetime is the shortest that the garden grants. A longer run renews it.
const kubeconfigLifetime = 10 * time.Minute

func refOf(shoot *gardencorev1beta1.Shoot) object.Ref {
	return object.Garden.Ref(object.ShootKind, shoot.Namespace, shoot.Name)
}

// Unreconciled says why a Shoot is not reconciled, or nothing if it is.
func Unreconciled(shoot *gardencorev1beta1.Shoot) string {
	switch operation := shoot.Status.LastOperation; {
	case operation == nil || shoot.Status.ObservedGeneration < shoot.Generation:
		return fmt.Sprintf("no gardenlet has begun on its generation %d", shoot.Generation)
	case operation.State == gardencorev1beta1.LastOperationStateProcessing && len(shoot.Status.LastErrors) > 0:
		// During a retry the description tells only of progress.
		return fmt.Sprintf("lastOperation is %s %s, after the error: %s",
			operation.Type, operation.State, shoot.Status.LastErrors[0].Description)
	case operation.State != gardencorev1beta1.LastOperationStateSucceeded:
		return fmt.Sprintf("lastOperation is %s %s: %s", operation.Type, operation.State, operation.Description)
	}
	return ""
}

// AwaitReconciled returns the Shoot once it is reconciled.
func AwaitReconciled(ctx context.Context, clusters cluster.Pair, shoot *gardencorev1beta1.Shoot) (*gardencorev1beta1.Shoot, error) {
	w, ref := watch.New(clusters), refOf(shoot)
	live := watch.Add[gardencorev1beta1.Shoot](w, ref)
	err := w.Until(ctx, ref.String()+" to be reconciled", func() ([]string, error) {
		if shoot = live.One(); shoot == nil {
			return nil, failure.Unhealthy.New("%s was deleted while this run waited for it", ref)
		}
		reason := Unreconciled(shoot)
		if reason == "" {
			return nil, nil
		}
		if operation := shoot.Status.LastOperation; shoot.Status.ObservedGeneration == shoot.Generation &&
			operation != nil && operation.State == gardencorev1beta1.LastOperationStateFailed {
			return nil, failure.Unhealthy.New("Gardener has given up on %s: %s", ref, reason).
				WithRemedy("Mend the Shoot, annotate it with gardener.cloud/operation=retry, and run again.")
		}
		return []string{reason}, nil
	})
	return shoot, err
}

// ConnectToShoot connects through the Shoot's adminkubeconfig.
func ConnectToShoot(ctx context.Context, clusters cluster.Pair, shoot *gardencorev1beta1.Shoot) (*cluster.Cluster, error) {
	return cluster.ConnectRenewing(ctx, object.Seed, func(ctx context.Context) (*rest.Config, time.Duration, error) {
		request := &authenticationv1alpha1.AdminKubeconfigRequest{
			Spec: authenticationv1alpha1.AdminKubeconfigRequestSpec{ExpirationSeconds: new(int64(kubeconfigLifetime.Seconds()))},
		}
		if err := clusters.Garden.SubResource("adminkubeconfig").Create(ctx, shoot.DeepCopy(), request); err != nil {
			return nil, 0, failure.Unreachable.New("the garden gives no kubeconfig for %s: %w", refOf(shoot), err).
				WithRemedy("The job needs the right to create shoots/adminkubeconfig, and the Shoot a running API server.")
		}
		config, err := kubeconfig.Parse(request.Status.Kubeconfig)
		if err != nil {
			return nil, 0, failure.Unreachable.New("the garden's kubeconfig for %s is unusable: %w", refOf(shoot), err)
		}
		return config, request.Status.ExpirationTimestamp.Sub(clusters.Garden.Now()), nil
	})
}

// ShootCredentials reads the infrastructure credentials that a Shoot's binding points to.
func ShootCredentials(ctx context.Context, clusters cluster.Pair, shoot *gardencorev1beta1.Shoot) (map[string][]byte, error) {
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
		return nil, invalid("%s has no credentials", refOf(shoot))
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
