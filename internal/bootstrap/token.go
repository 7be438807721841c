package bootstrap

import (
	"bytes"
	"context"
	"encoding/base64"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	bootstraputil "github.com/gardener/gardener/pkg/gardenlet/bootstrap/util"
	"github.com/gardener/gardener/pkg/utils"
	"github.com/gardener/gardener/pkg/utils/kubernetes/bootstraptoken"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	tokenapi "k8s.io/cluster-bootstrap/token/api"
	tokenutil "k8s.io/cluster-bootstrap/token/util"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

const (
	tokenLifetime = 24 * time.Hour
	// tokenReserve is the life that a token must have left to be used again.
	tokenReserve         = time.Hour
	accountTokenLifetime = 10 * time.Minute
)

// tokenID is the only ID whose token the gardenlet may delete.
func tokenID(seedName string) string {
	return bootstraptoken.TokenID(metav1.ObjectMeta{Namespace: v1beta1constants.GardenNamespace, Name: seedName})
}

func tokenRef(seedName string) object.Ref {
	return object.Garden.Ref(object.SecretKind, metav1.NamespaceSystem, tokenutil.BootstrapTokenSecretName(tokenID(seedName)))
}

func accountRef(seedName string) object.Ref {
	return object.Garden.Ref(object.ServiceAccountKind, v1beta1constants.GardenNamespace, bootstraputil.ServiceAccountName(seedName))
}

func bindingRef(seedName string) object.Ref {
	account := accountRef(seedName)
	return object.Garden.Ref(object.ClusterRoleBindingKind, "", bootstraputil.ClusterRoleBindingName(account.Namespace, account.Name))
}

// planBootstrap plans the credentials in the garden and then, as the last change, the bootstrap Secret.
func (p *Plan) planBootstrap(s *snapshot.Snapshot) error {
	secret := object.Seed.Secret(*p.connection.BootstrapKubeconfig)
	var manifests []*object.Object
	if s.Config.Imports.Bootstrap == seedmanagementv1alpha1.BootstrapServiceAccount {
		manifests = accountManifests(s.SeedName)
	} else if kubeconfig := dataOf(s.Live(secret), kubernetes.KubeConfig); p.stillGood(kubeconfig, s) {
		p.PodAnnotations[BootstrapAnnotation] = object.Hash(kubeconfig)
		return nil
	} else {
		token, err := tokenManifest(s.SeedName, s.Now)
		if err != nil {
			return err
		}
		manifests = append(manifests, token)
	}

	for _, manifest := range append(manifests, object.New(secret, "v1", &corev1.Secret{})) {
		change := &apply.Change{Action: apply.Create, Ref: manifest.Ref(), Live: s.Live(manifest.Ref()), Desired: manifest.Own(s.SeedName)}
		if change.Live != nil {
			change.Action = apply.Update
		}
		p.Changes = append(p.Changes, change)
	}
	p.Reason = "the gardenlet has no kubeconfig"
	p.PodAnnotations[BootstrapAnnotation] = unknownYet
	return nil
}

// stillGood reports whether an earlier run's bootstrap kubeconfig is the one that we would make, with time to spare.
func (p *Plan) stillGood(kubeconfig []byte, s *snapshot.Snapshot) bool {
	token := s.Live(tokenRef(s.SeedName))
	expiry, err := time.Parse(time.RFC3339, string(dataOf(token, tokenapi.BootstrapTokenExpirationKey)))
	if err != nil || expiry.Before(s.Now.Add(tokenReserve)) {
		return false
	}
	wanted, err := bootstraputil.CreateKubeconfigWithToken(p.server, tokenIn(token))
	return err == nil && bytes.Equal(kubeconfig, wanted)
}

func tokenManifest(seedName string, now time.Time) (*object.Object, error) {
	secret, err := utils.GenerateRandomStringFromCharset(bootstraptoken.SecretLength, bootstraptoken.CharSet)
	if err != nil {
		return nil, err
	}
	return object.New(tokenRef(seedName), "v1", &corev1.Secret{
		Type: tokenapi.SecretTypeBootstrapToken,
		Data: map[string][]byte{
			tokenapi.BootstrapTokenDescriptionKey:      []byte("Lets the gardenlet of seed " + seedName + " request its certificate."),
			tokenapi.BootstrapTokenIDKey:               []byte(tokenID(seedName)),
			tokenapi.BootstrapTokenSecretKey:           []byte(secret),
			tokenapi.BootstrapTokenExpirationKey:       []byte(now.Add(tokenLifetime).UTC().Format(time.RFC3339)),
			tokenapi.BootstrapTokenUsageAuthentication: []byte("true"),
		},
	}), nil
}

func tokenIn(secret *object.Object) string {
	return tokenutil.TokenFromIDAndSecret(
		string(dataOf(secret, tokenapi.BootstrapTokenIDKey)), string(dataOf(secret, tokenapi.BootstrapTokenSecretKey)))
}

func accountManifests(seedName string) []*object.Object {
	account := accountRef(seedName)
	return []*object.Object{
		object.New(account, "v1", &corev1.ServiceAccount{AutomountServiceAccountToken: new(false)}),
		object.New(bindingRef(seedName), "v1", &rbacv1.ClusterRoleBinding{
			RoleRef: rbacv1.RoleRef{
				APIGroup: rbacv1.GroupName, Kind: object.ClusterRoleKind.Kind, Name: bootstraputil.GardenerSeedBootstrapper,
			},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
		}),
	}
}

func (p *Plan) provideBootstrap(ctx context.Context) error {
	inGarden, secret := p.Changes[:len(p.Changes)-1], p.Changes[len(p.Changes)-1]
	if err := p.applier.Write(ctx, inGarden...); err != nil {
		return err
	}
	token, err := p.tokenOf(ctx, inGarden[0].Desired)
	if err != nil {
		return err
	}
	progress.From(ctx).Hide(token)
	kubeconfig, err := bootstraputil.CreateKubeconfigWithToken(p.server, token)
	if err != nil {
		return err
	}
	data := map[string][]byte{kubernetes.KubeConfig: kubeconfig}
	secret.Desired = object.New(secret.Ref, "v1", &corev1.Secret{Data: data}).Own(p.applier.SeedName)
	p.PodAnnotations[BootstrapAnnotation] = object.Hash(kubeconfig)
	return p.applier.Write(ctx, secret)
}

// tokenOf gives the token of a bootstrap token's Secret, or a new one of a ServiceAccount.
func (p *Plan) tokenOf(ctx context.Context, source *object.Object) (string, error) {
	if source.Ref().GroupKind() == object.SecretKind {
		return tokenIn(source), nil
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: source.GetNamespace(), Name: source.GetName()}}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(accountTokenLifetime.Seconds()))},
	}
	err := p.applier.Clusters.Garden.SubResource("token").Create(ctx, account, request)
	return request.Status.Token, cluster.Failed("requesting a token for", source.Ref(), err)
}

func dataOf(secret *object.Object, key string) []byte {
	data, _ := base64.StdEncoding.DecodeString(secret.Text("data", key)) // The API server has checked it.
	return data
}
