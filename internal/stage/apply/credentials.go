package apply

import (
	"context"
	"crypto/x509/pkix"
	"encoding/base64"
	"fmt"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	bootstraputil "github.com/gardener/gardener/pkg/gardenlet/bootstrap/util"
	authenticationv1 "k8s.io/api/authentication/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/health"
)

const accountTokenLifetime = 10 * time.Minute

func (a *Applier) requestToken(ctx context.Context, action model.Action) (err error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: action.Ref.Namespace, Name: action.Ref.Name}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(accountTokenLifetime.Seconds()))}}
	if err := a.Clusters.Garden.SubResource("token").Create(ctx, account, request); err != nil {
		return cluster.Failed("requesting a token for", action.Ref, err)
	}
	progress.From(ctx).Hide(request.Status.Token)
	a.kubeconfig, err = bootstraputil.CreateKubeconfigWithToken(action.Servers[0].Config(), request.Status.Token)
	return err
}

func (a *Applier) requestCertificate(ctx context.Context, action model.Action) error {
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	progress.From(ctx).Hide(string(key))
	certificate, err := a.certify(ctx, action.Manifest.Copy(), key)
	if err != nil {
		return fmt.Errorf("the gardenlet's kubeconfig stays as it was: %w", err)
	}
	var rejection string
	for _, server := range action.Servers {
		if a.kubeconfig, err = bootstraputil.CreateKubeconfigWithClientCertificate(server.Config(), key, certificate); err != nil {
			return err
		}
		if config := model.ParseKubeconfig(a.kubeconfig).Config; config == nil {
			rejection = fmt.Sprintf("%q is no server's address", server.Address)
		} else if rejection = cluster.Rejection(ctx, config); rejection == "" {
			return nil
		}
	}
	return failure.Unhealthy.New("the gardenlet's kubeconfig stays as it was, because a new one does not work: %s", rejection).
		WithRemedy("Check the garden's address (gardenClientConnection.gardenClusterAddress, or rebootstrap's --garden-address), " +
			"and that the job's garden kubeconfig has its CA. See docs/credentials.md.")
}

// certify has the garden sign a certificate for the seed's user.
func (a *Applier) certify(ctx context.Context, request *object.Object, keyPEM []byte) ([]byte, error) {
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, err
	}
	subject := &pkix.Name{Organization: []string{v1beta1constants.SeedsGroup}, CommonName: v1beta1constants.SeedUserNamePrefix + a.Setting.SeedName}
	content, err := certutil.MakeCSR(key, subject, nil, nil)
	if err != nil {
		return nil, err
	}
	request.Field("spec").(map[string]any)["request"] = base64.StdEncoding.EncodeToString(content)

	removal := model.Action{Verb: model.Delete, Ref: request.Ref(), Bookkeeping: true}
	if err := a.delete(ctx, removal); err != nil { // A killed run may have left one.
		return nil, err
	}
	if removal.Live, err = a.Clusters.Apply(ctx, request); err != nil {
		return nil, err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = a.delete(ctx, removal) // What is left grants nothing, and the next run removes it.
	}()
	return a.awaitCertificate(ctx, request.Ref())
}

func (a *Applier) awaitCertificate(ctx context.Context, ref object.Ref) (certificate []byte, err error) {
	w := watch.New(a.Clusters)
	mirror := watch.Add[certificatesv1.CertificateSigningRequest](w, ref)
	err = w.Until(ctx, "the gardenlet's new certificate", func() ([]string, error) {
		request := mirror.One()
		if request == nil {
			return nil, fmt.Errorf("someone deleted %s", ref)
		}
		if certificate = request.Status.Certificate; len(certificate) > 0 {
			return nil, nil
		}
		for _, condition := range request.Status.Conditions {
			if condition.Type == certificatesv1.CertificateDenied || condition.Type == certificatesv1.CertificateFailed {
				return nil, failure.Unhealthy.New("%s", health.RequestState(request)).WithRemedy("Ask the garden's operators why, and run again.")
			}
		}
		return []string{health.RequestState(request)}, nil
	})
	return certificate, err
}
