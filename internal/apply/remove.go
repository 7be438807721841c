package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
)

// finalizerGrace is how long another's controller gets to let go of an object that we have deleted.
const finalizerGrace = 15 * time.Second

// Held says that another's finalizers keep a deleted object, and how to release it.
func Held(live *object.Object) string {
	ref, namespace := live.Ref(), ""
	if ref.Namespace != "" {
		namespace = " --namespace " + ref.Namespace
	}
	return fmt.Sprintf("%s is deleted, but stays until its finalizers %s are removed. If nothing uses it any longer, "+
		`release it in the %s cluster with: kubectl%s patch %s %s --type merge --patch '{"metadata":{"finalizers":null}}'`,
		ref, strings.Join(live.GetFinalizers(), ", "), ref.Side, namespace, strings.ToLower(ref.Kind), ref.Name)
}

// remove deletes an object if it is still ours, and waits if something can hold it. Without a live object it reads one.
func (a Applier) remove(ctx context.Context, change *Change) error {
	live, kind := change.Live, change.Ref.GroupKind()
	propagation := metav1.DeletePropagationBackground
	if kind == object.DeploymentKind && !a.Bare {
		propagation = metav1.DeletePropagationForeground
	}

	var deleted *object.Object
	err := retry.RetryOnConflict(cluster.Conflicts, func() (err error) {
		if live == nil {
			if live, err = a.Clusters.Get(ctx, change.Ref); err != nil {
				return err
			}
		}
		// Without our label, only the very object that the plan saw is ours.
		planned := change.Unlabelled && live != nil && change.Live != nil && live.GetUID() == change.Live.GetUID()
		if !planned && !live.OwnedBy(a.SeedName) {
			return nil
		}
		if kind == object.NamespaceKind && !live.Terminating() && !a.vacant(ctx, live) {
			return nil
		}
		deleted, live = live, nil
		return cluster.Failed("deleting", change.Ref, a.Clusters.Of(change.Ref.Side).Delete(ctx, deleted.DeepCopy(),
			client.Preconditions{UID: new(deleted.GetUID())}, client.PropagationPolicy(propagation)))
	})
	if deleted == nil || err != nil {
		return client.IgnoreNotFound(err)
	}
	if lingers(deleted) && (!a.Bare || kind != object.DeploymentKind) {
		waiting, cancel := ctx, func() {}
		if change.Action == Delete && len(deleted.GetFinalizers()) > 0 && kind != object.DeploymentKind {
			waiting, cancel = context.WithTimeout(ctx, finalizerGrace)
		}
		defer cancel()
		switch err := watch.Gone(waiting, a.Clusters, deleted); {
		case errors.Is(err, watch.ErrTimeout) && ctx.Err() == nil:
			progress.From(ctx).Warn(Held(deleted))
			return nil
		case err != nil:
			return err
		}
	}
	progress.From(ctx).Infof("deleted %s", change.Ref)
	return nil
}

// Awaited reports whether the change involves waiting for its object to be gone.
func (c *Change) Awaited() bool {
	return (c.Action == Delete || c.Action == Replace) && c.Live != nil && lingers(c.Live)
}

// lingers is true of an object that may outlast its deletion: it has a finalizer, or is of a kind that gets one.
func lingers(live *object.Object) bool {
	switch live.Ref().GroupKind() {
	case object.NamespaceKind, object.DeploymentKind, object.ManagedResourceKind, object.ExtensionKind:
		return true
	}
	return len(live.GetFinalizers()) > 0
}

// vacant reports whether a namespace holds nothing foreign. If it does, or if that cannot be known, it says so.
func (a Applier) vacant(ctx context.Context, namespace *object.Object) bool {
	log := progress.From(ctx)
	contents, err := a.Clusters.Of(namespace.Side).Contents(ctx, namespace.GetName())
	if err != nil {
		log.Warnf("%s stays, because what is in it cannot be listed: %v", namespace.Ref(), err)
		return false
	}

	var foreign []object.Ref
	for _, item := range contents {
		goes := item.Labels[object.OwnerLabel] == a.SeedName || item.DeletionTimestamp != nil
		if (!goes || len(item.Finalizers) > 0) && !Byproduct(item) {
			foreign = append(foreign, namespace.Side.Ref(item.GroupVersionKind().GroupKind(), item.Namespace, item.Name))
		}
	}
	if len(foreign) > 0 {
		log.Warnf("%s stays, because it holds objects that are not ours: %s", namespace.Ref(), object.Summary(foreign))
		return false
	}
	if a.Bare && !slices.ContainsFunc(contents, Byproduct) {
		log.Infof("%s stays, because the cluster has no controller that would finish its deletion", namespace.Ref())
		return false
	}
	return true
}

// Byproduct is what Kubernetes itself puts into every namespace, or makes for the gardenlet's Deployment and Service.
func Byproduct(item metav1.PartialObjectMetadata) bool {
	switch item.Kind {
	case "ServiceAccount":
		return item.Name == "default"
	case "ConfigMap":
		return item.Name == "kube-root-ca.crt"
	case "Endpoints", "EndpointSlice", "ReplicaSet", "Pod":
		return labels.SelectorFromSet(object.GardenletLabels).Matches(labels.Set(item.Labels))
	}
	return false
}
