package preflight

import (
	"context"
	"fmt"

	"github.com/gardener/gardener/pkg/gardenlet/bootstrappers"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// networks runs the gardenlet's own check, so that the two cannot disagree.
func networks(in *Input, r *Result) {
	checker := bootstrappers.SeedConfigChecker{SeedClient: replay{facts: &in.Networks}, SeedConfig: in.Config.Configuration.SeedConfig}
	switch err := checker.Start(context.Background()); {
	case cluster.IsDenied(err):
		r.sees(err)
	case err != nil:
		r.refuse("The gardenlet would exit at its start: correct seedConfig.spec.networks.", "%v", err)
	}
}

// replay answers that check's four reads from the snapshot, which made them all at once.
type replay struct {
	client.Client

	facts *snapshot.Networks
}

func (r replay) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	configMap, ok := into.(*corev1.ConfigMap)
	switch info := r.facts.ShootInfo; {
	case !ok:
		return fmt.Errorf("the snapshot has no %T", into)
	case info.Value == nil && info.Unseen == nil:
		return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
	default:
		return answer(configMap, info)
	}
}

func (r replay) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	switch into := into.(type) {
	case *corev1.NodeList:
		return answer(into, r.facts.Nodes)
	case *corev1.PodList:
		return answer(into, r.facts.Pods)
	case *corev1.ServiceList:
		return answer(into, r.facts.Services)
	}
	return fmt.Errorf("the snapshot has no %T", into)
}

func answer[T any](into *T, fact snapshot.Fact[*T]) error {
	if fact.Unseen == nil {
		*into = *fact.Value
	}
	return fact.Unseen
}

func gardenCA(in *Input, r *Result) {
	if in.Distrust != "" {
		r.refuse("Set gardenClientConnection.gardenClusterAddress to an address where the garden serves its own certificate.",
			"the gardenlet would lose the garden at its start: %s", in.Distrust)
	}
}
