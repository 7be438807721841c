package check

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gardener/gardener/pkg/gardenlet/bootstrappers"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

// networks runs the gardenlet's own check, so that the two cannot disagree.
func networks(in *Input, r *Result) {
	configuration, _ := in.gardenlet()
	checker := bootstrappers.SeedConfigChecker{SeedClient: snapshotClient{snapshot: in.Snapshot}, SeedConfig: configuration.SeedConfig}
	switch err := checker.Start(context.Background()); {
	case cluster.IsDenied(err):
		r.blind(err)
	case err != nil:
		r.refuse("The gardenlet would exit at its start: correct seedConfig.spec.networks.", "%v", err)
	}
}

// snapshotClient answers that check's four reads from the snapshot, which made them all at once.
type snapshotClient struct {
	client.Client

	snapshot *model.Snapshot
}

func (c snapshotClient) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	live, err := c.snapshot.Objects[object.Seed.Ref(object.ConfigMapKind, key.Namespace, key.Name)].Get()
	if live == nil {
		return cmp.Or(err, error(apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)))
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, into)
}

func (c snapshotClient) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	switch into := into.(type) {
	case *corev1.NodeList:
		return answer(into, c.snapshot.Nodes)
	case *corev1.PodList:
		return answer(into, c.snapshot.Pods)
	case *corev1.ServiceList:
		return answer(into, c.snapshot.Services)
	}
	return fmt.Errorf("the snapshot has no %T", into)
}

func answer[T any](into *T, fact model.Fact[*T]) error {
	value, err := fact.Get()
	if err == nil {
		*into = *value
	}
	return err
}

func gardenCA(in *Input, r *Result) {
	if in.Review.Distrust != "" {
		r.refuse("Set gardenClientConnection.gardenClusterAddress to an address where the garden serves its own certificate.",
			"the gardenlet would lose the garden at its start: %s", in.Review.Distrust)
	}
}
