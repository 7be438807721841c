package bootstrap

import (
	"context"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	gardenletbootstrap "github.com/gardener/gardener/pkg/gardenlet/bootstrap"
	bootstraputil "github.com/gardener/gardener/pkg/gardenlet/bootstrap/util"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	csrutil "k8s.io/client-go/util/certificate/csr"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
)

const (
	// proofTimeout is how long a new address has to prove itself.
	proofTimeout = 2 * time.Minute
	// cleanupTimeout is for work that must happen even if the run's time is over.
	cleanupTimeout = 10 * time.Second
)

// requestRef has a fixed name, so that the next run finds what a killed one left.
func requestRef(seedName string) object.Ref {
	return object.Garden.Ref(object.CSRKind, "", gardenletbootstrap.SeedCSRPrefix+object.Manager+"-"+seedName)
}

// replace touches the stored kubeconfig only when its successor exists and has been tried.
func (p *Plan) replace(ctx context.Context) error {
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	progress.From(ctx).Hide(string(key))
	certificate, err := p.requestCertificate(ctx, key)
	if err != nil {
		return fmt.Errorf("the gardenlet's kubeconfig stays as it was: %w", err)
	}
	var rejection string
	for _, server := range p.stored.ways(p.server, p.applier.Clusters.Garden.Config.Host) {
		content, err := bootstraputil.CreateKubeconfigWithClientCertificate(server, key, certificate)
		if err != nil {
			return err
		}
		if config, _ := parse(content); config == nil {
			rejection = fmt.Sprintf("%q is no server's address", server.Host)
		} else if rejection = try(ctx, config); rejection == "" {
			return p.store(ctx, content, p.stored.fallback(server.Host))
		}
	}
	return failure.Unhealthy.New("the gardenlet's kubeconfig stays as it was, because a new one does not work: %s", rejection).
		WithRemedy("Check the garden's address (gardenClientConnection.gardenClusterAddress, or rebootstrap's --garden-address), " +
			"and that the job's garden kubeconfig has its CA. See docs/credentials.md.")
}

// store writes the kubeconfig and its stamp at once. If the run dies next, the stamp tells the next to restart the pods.
func (p *Plan) store(ctx context.Context, content, previous []byte) error {
	data := map[string][]byte{kubernetes.KubeConfig: content}
	var kept *object.Object
	if previous != nil {
		kept = object.New(object.PreviousKubeconfig, "v1", &corev1.Secret{Data: map[string][]byte{kubernetes.KubeConfig: previous}})
		if _, err := p.applier.Clusters.Apply(ctx, kept.Own(p.applier.SeedName)); err != nil {
			return err
		}
	}
	secret := object.New(p.stored.ref, "v1", &corev1.Secret{Data: data})
	if p.stored.secret == nil || p.stored.secret.OwnedBy(p.applier.SeedName) {
		secret.Own(p.applier.SeedName)
	}
	p.PodAnnotations[StampAnnotation] = object.Hash(content)
	object.Annotate(secret, StampAnnotation, p.PodAnnotations[StampAnnotation])

	written, err := p.applier.Clusters.Apply(ctx, secret)
	if err == nil && previous == nil && p.stored.previous != nil {
		err = p.dropPrevious(ctx)
	}
	if err == nil {
		p.stored = readStored(p.stored.ref, written, kept)
	}
	return err
}

func (p *Plan) dropPrevious(ctx context.Context) error {
	if p.stored.secret.Field("data", previousKey) != nil {
		if _, err := p.applier.Clusters.Set(ctx, p.stored.ref, nil, "data", previousKey); err != nil {
			return err
		}
	}
	return p.applier.Write(ctx, &apply.Change{Action: apply.Delete, Ref: object.PreviousKubeconfig})
}

// requestCertificate asks as the gardenlet would, but with the job's own credentials, so that no token is needed.
func (p *Plan) requestCertificate(ctx context.Context, keyPEM []byte) (certificate []byte, err error) {
	clusters, ref := p.applier.Clusters, requestRef(p.applier.SeedName)
	request, err := p.requestManifest(ref, keyPEM)
	if err != nil {
		return nil, err
	}
	remove := func(ctx context.Context) error {
		return cluster.Failed("deleting", ref, client.IgnoreNotFound(clusters.Garden.Delete(ctx, request.Copy().Unstructured)))
	}
	if left, err := clusters.Exists(ctx, ref); err != nil {
		return nil, err
	} else if left {
		if err := remove(ctx); err != nil {
			return nil, err
		}
	}
	if _, err := clusters.Apply(ctx, request); err != nil {
		return nil, err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = remove(ctx) // What is left grants nothing, and the next run removes it.
	}()

	w := watch.New(clusters)
	live := watch.Add[certificatesv1.CertificateSigningRequest](w, ref)
	err = w.Until(ctx, "the gardenlet's new certificate", func() ([]string, error) {
		current := live.One()
		if current == nil {
			return nil, fmt.Errorf("someone deleted %s", ref)
		}
		if certificate = current.Status.Certificate; len(certificate) > 0 {
			return nil, nil
		}
		for _, condition := range current.Status.Conditions {
			if condition.Type == certificatesv1.CertificateDenied || condition.Type == certificatesv1.CertificateFailed {
				return nil, failure.Unhealthy.New("%s", health.RequestState(current)).
					WithRemedy("Ask the garden's operators why, and run again.")
			}
		}
		return []string{health.RequestState(current)}, nil
	})
	return certificate, err
}

func (p *Plan) requestManifest(ref object.Ref, keyPEM []byte) (*object.Object, error) {
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, err
	}
	subject := &pkix.Name{
		Organization: []string{v1beta1constants.SeedsGroup}, CommonName: v1beta1constants.SeedUserNamePrefix + p.applier.SeedName,
	}
	spec := certificatesv1.CertificateSigningRequestSpec{
		SignerName: certificatesv1.KubeAPIServerClientSignerName,
		Usages: []certificatesv1.KeyUsage{
			certificatesv1.UsageDigitalSignature, certificatesv1.UsageKeyEncipherment, certificatesv1.UsageClientAuth,
		},
	}
	if validity := p.connection.KubeconfigValidity; validity != nil && validity.Validity != nil {
		spec.ExpirationSeconds = csrutil.DurationToExpirationSeconds(validity.Validity.Duration)
	}
	if spec.Request, err = certutil.MakeCSR(key, subject, nil, nil); err != nil {
		return nil, err
	}
	return object.New(ref, "v1", &certificatesv1.CertificateSigningRequest{Spec: spec}).Own(p.applier.SeedName), nil
}

// Renew is Provide for a Deployment that is not applied afterwards. It restarts the pods, and returns the Deployment.
func (p *Plan) Renew(ctx context.Context) (*object.Object, error) {
	if err := p.Provide(ctx); err != nil {
		return nil, err
	}
	return p.restart(ctx)
}

// restart makes the pods follow the kubeconfig's stamp, and changes nothing else.
func (p *Plan) restart(ctx context.Context) (*object.Object, error) {
	return p.applier.Clusters.Set(ctx, object.Deployment, p.PodAnnotations[StampAnnotation],
		"spec", "template", "metadata", "annotations", StampAnnotation)
}

// ProveAddress waits for a pod of the rollout to reach the garden at the new address. If none does, the old kubeconfig
// goes back.
func (p *Plan) ProveAddress(ctx context.Context, rollout health.Rollout) error {
	waiting, cancel := context.WithTimeout(ctx, proofTimeout)
	defer cancel()
	_, err := rollout.Await(waiting, health.Connected)
	if err == nil {
		return p.dropPrevious(ctx)
	}
	if failure.Of(err).Kind != failure.Unhealthy {
		return err // Interrupted: the Secret still has both, and the next run decides.
	}
	if p.stored.previous == nil {
		return err // It has expired since the plan, so there is nothing to go back to.
	}

	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	address := p.server.Host
	undo := p.store(ctx, p.stored.previous, nil)
	if undo == nil {
		_, undo = p.restart(ctx)
	}
	if undo != nil {
		return errors.Join(err, fmt.Errorf("putting the old kubeconfig back: %w", undo))
	}
	result := failure.Unhealthy.New("no pod reached the garden at %s, so the old kubeconfig is back: %w", address, err).
		WithRemedy("Make that address reachable from the seed cluster, or take it back, and run again.")
	result.Detail = failure.Of(err).Detail
	return result
}
