// Package bootstrap provides the gardenlet's credentials for the garden, and repairs them.
package bootstrap

import (
	"context"
	"fmt"
	"slices"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/rights"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// The pod annotations by which new credentials restart the gardenlet. Each stays when its source goes.
const (
	// BootstrapAnnotation holds the bootstrap Secret's hash.
	BootstrapAnnotation = object.Prefix + "bootstrap-hash"
	// StampAnnotation is on a kubeconfig Secret that we replaced, and on the pods that have read it.
	StampAnnotation = object.Prefix + "kubeconfig-stamp"
	// unknownYet stands in a plan for the hash of credentials that it has yet to make.
	unknownYet = "new"
)

// Plan is what a run does about the gardenlet's credentials. The zero value does nothing.
type Plan struct {
	// Reason says why there will be new credentials. It is empty if there will be none.
	Reason string
	// Changes are the objects with which the gardenlet bootstraps itself.
	Changes []*apply.Change
	// Replace means that the job gets a certificate itself, and overwrites the stored kubeconfig.
	Replace bool
	// Moving means that the stored kubeconfig has, or will have, a new address that no pod has proven yet.
	Moving bool
	// PodAnnotations must be on the pod template. They are final after Provide.
	PodAnnotations map[string]string

	applier    apply.Applier
	connection *gardenletconfigv1alpha1.GardenClientConnection
	// server is how the gardenlet reaches the garden.
	server *rest.Config
	stored stored
}

func newPlan(
	ctx context.Context, applier apply.Applier, s *snapshot.Snapshot, connection *gardenletconfigv1alpha1.GardenClientConnection,
) *Plan {
	p := &Plan{applier: applier, connection: connection, PodAnnotations: map[string]string{}}
	ref := object.Seed.Secret(*connection.KubeconfigSecret)
	p.stored = readStored(ref, s.Live(ref), s.Live(object.PreviousKubeconfig))
	p.Moving = p.stored.previous != nil
	hideCredentials(ctx, p.stored.kubeconfig, p.stored.previous)
	if ref := connection.BootstrapKubeconfig; ref != nil {
		hideCredentials(ctx, dataOf(s.Live(object.Seed.Secret(*ref)), kubernetes.KubeConfig))
	}

	for _, key := range []string{BootstrapAnnotation, StampAnnotation} {
		if value := onPods(s, key); value != "" {
			p.PodAnnotations[key] = value
		}
	}
	if stamp := p.stored.secret.Annotation(StampAnnotation); stamp != "" {
		p.PodAnnotations[StampAnnotation] = stamp
	}

	ours := rest.CopyConfig(applier.Clusters.Garden.Config)
	_ = rest.LoadTLSFiles(ours) // The job has connected with them.
	p.server = &rest.Config{Host: ours.Host, TLSClientConfig: rest.TLSClientConfig{CAData: ours.CAData, Insecure: ours.Insecure}}
	// A gardenlet keeps the address that it has, since the job may reach the garden by another way.
	if address := ptr.Deref(connection.GardenClusterAddress, ""); address != "" {
		p.server.Host = address
	} else if p.stored.config != nil {
		p.server.Host = p.stored.config.Host
	}
	return p
}

// ForReconcile lets a gardenlet with no kubeconfig bootstrap itself, and replaces a dead one.
func ForReconcile(ctx context.Context, applier apply.Applier, s *snapshot.Snapshot) (*Plan, error) {
	if s.PlainGarden || s.Config.Imports.Bootstrap == seedmanagementv1alpha1.BootstrapNone {
		return &Plan{}, nil
	}
	p := newPlan(ctx, applier, s, s.Config.Configuration.GardenClientConnection)
	if len(p.stored.kubeconfig) == 0 {
		return p, p.planBootstrap(s)
	}
	p.replaceIf(p.stored.causeOfDeath(ctx, s, ptr.Deref(p.connection.GardenClusterAddress, "")))
	return p, nil
}

// ForRepair replaces the running gardenlet's kubeconfig if that is dead, or in any case if there is a reason. An address
// overrides the gardenlet's. It gives nil for a gardenlet that does not keep its kubeconfig in a Secret of its own.
func ForRepair(ctx context.Context, applier apply.Applier, s *snapshot.Snapshot, reason, address string) *Plan {
	if s.Running == nil || s.Running.GardenClientConnection.KubeconfigSecret == nil {
		return nil
	}
	connection := s.Running.GardenClientConnection.DeepCopy()
	if address != "" {
		connection.GardenClusterAddress = &address
	}
	p := newPlan(ctx, applier, s, connection)
	if reason == "" {
		// A gardenlet that reaches the garden is good enough for a repair, by whichever address.
		if address = ""; !s.LeaseFresh() {
			address = ptr.Deref(connection.GardenClusterAddress, "")
		}
		reason = p.stored.causeOfDeath(ctx, s, address)
	}
	p.replaceIf(reason)
	return p
}

func (p *Plan) replaceIf(reason string) {
	if reason == "" {
		return
	}
	p.Reason, p.Replace = reason, true
	p.Moving = p.stored.fallback(p.server.Host) != nil
	p.PodAnnotations[StampAnnotation] = unknownYet
}

// Pending reports whether the pods have to restart for their kubeconfig, or to prove it. A nil plan has nothing pending.
func (p *Plan) Pending(s *snapshot.Snapshot) bool {
	return p != nil && (p.Moving || p.PodAnnotations[StampAnnotation] != onPods(s, StampAnnotation))
}

func onPods(s *snapshot.Snapshot, key string) string {
	return s.Live(object.Deployment).Text("spec", "template", "metadata", "annotations", key)
}

// Provide makes the new credentials, if the plan has any.
func (p *Plan) Provide(ctx context.Context) error {
	switch {
	case p.Replace:
		return p.replace(ctx)
	case len(p.Changes) > 0:
		return p.provideBootstrap(ctx)
	}
	return nil
}

// Distrust says why a gardenlet would lose the garden once it has replaced its CA with the garden's own, as it does at
// each start. It is empty if it would not, or if that cannot be seen from here.
func (p *Plan) Distrust(ctx context.Context) string {
	if p.server == nil {
		return ""
	}
	ref := object.Garden.Ref(object.ConfigMapKind, gardencorev1beta1.GardenerSystemPublicNamespace, "kube-root-ca.crt")
	published, _ := p.applier.Clusters.Get(ctx, ref)
	probe := &rest.Config{Host: p.server.Host, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(published.Text("data", "ca.crt"))}}
	if _, err := cluster.Probe(ctx, probe); len(probe.CAData) > 0 && cluster.IsUntrusted(err) {
		return fmt.Sprintf("a gardenlet trusts only the CA in the garden's %s, and %s has another's certificate (%v)", ref, probe.Host, err)
	}
	return ""
}

// KubeconfigSecret names the Secret that Replace and Moving are about.
func (p *Plan) KubeconfigSecret() object.Ref { return p.stored.ref }

// Rights are those that the plan needs.
func (p *Plan) Rights() []rights.Right {
	needed := rights.ToWrite(p.Changes...)
	for _, change := range p.Changes {
		if change.Ref.GroupKind() == object.ServiceAccountKind {
			needed = append(needed, rights.Right{Verb: "create", Ref: change.Ref, Subresource: "token"})
		}
	}
	if p.Replace || p.Moving {
		needed = append(needed, rights.On(p.stored.ref, "patch")...)
	}
	if p.Moving {
		needed = append(needed, rights.On(object.PreviousKubeconfig, "create", "patch", "delete")...)
	}
	if p.Replace && p.stored.secret == nil {
		needed = append(needed, rights.On(p.stored.ref, "create")...)
	}
	if p.Replace {
		request := requestRef(p.applier.SeedName)
		approval := rights.Right{Verb: "create", Ref: object.Garden.Ref(object.CSRKind, "", ""), Subresource: "seedclient"}
		needed = slices.Concat(needed, rights.On(request, "create", "patch", "delete"), rights.ToWatch(request), []rights.Right{approval})
	}
	return needed
}

// Transient names what exists only while a gardenlet is getting its credentials.
func Transient(g *model.Config) []object.Ref {
	seedName, connection := g.Seed.GetName(), g.Configuration.GardenClientConnection
	switch g.Imports.Bootstrap {
	case seedmanagementv1alpha1.BootstrapToken:
		return []object.Ref{tokenRef(seedName), object.Seed.Secret(*connection.BootstrapKubeconfig), requestRef(seedName)}
	case seedmanagementv1alpha1.BootstrapServiceAccount:
		return []object.Ref{
			accountRef(seedName), bindingRef(seedName), object.Seed.Secret(*connection.BootstrapKubeconfig), requestRef(seedName),
		}
	default:
		return nil
	}
}
