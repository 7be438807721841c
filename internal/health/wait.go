package health

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gardener/gardener/pkg/apis/core"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
)

// standstill is how long a Seed may be simply unhealthy when the run has done nothing that could help it.
const standstill = time.Minute

// Rollout is one generation of the gardenlet's Deployment, as a run applied or observed it.
type Rollout struct {
	Clusters   cluster.Pair
	SeedName   string
	Deployment *appsv1.Deployment
	// Conditions replaces the default list of required conditions.
	Conditions []gardencorev1beta1.ConditionType
	// Before is the view from before the run wrote anything.
	Before View
	// Changed is true if the run has written.
	Changed bool
	// Asked is true if the run has asked the gardenlet to try again after the error in Before.
	Asked bool
	// HandsOver is true if the gardenlet is to rewrite its Deployment from a Gardenlet resource.
	HandsOver bool
}

// Await waits until the rollout has reached a level, and returns the view that showed it. A Seed that is being deleted
// may go instead.
func (r Rollout) Await(ctx context.Context, level Level) (View, error) {
	if !r.Changed && len(Judge(r.Before, level, r.Conditions).Missing) == 0 {
		return r.Before, nil
	}
	var (
		w          = watch.New(r.Clusters)
		deployment = watch.Add[appsv1.Deployment](w, object.Deployment)
		sets       = watch.Add[appsv1.ReplicaSet](w, object.ReplicaSets, client.MatchingLabels(object.GardenletLabels))
		pods       = watch.Add[corev1.Pod](w, object.Pods, client.MatchingLabels(object.GardenletLabels))
		seed       = watch.Add[gardencorev1beta1.Seed](w, object.SeedNamed(r.SeedName))
		lease      = watch.Add[coordinationv1.Lease](w, object.SeedLease(r.SeedName))

		what     = "the gardenlet of seed " + r.SeedName
		coroner  = newCoroner(r.excused())
		lastMove = time.Now()
		view     View
		setback  Setback
	)
	buckets := &watch.Mirror[gardencorev1beta1.BackupBucket]{}
	if r.Before.SeesBuckets && level == Healthy {
		buckets = watch.Add[gardencorev1beta1.BackupBucket](w, object.BackupBuckets, client.MatchingFields{core.BackupBucketSeedName: r.SeedName})
	}
	w.Topic = topicOf
	err := w.Until(ctx, what, func() ([]string, error) {
		view = View{
			deployment.One(), sets.All(), pods.All(), seed.One(), lease.One(), buckets.All(), r.Before.SeesBuckets, r.Clusters.Garden.Now(),
		}
		leaving := r.Before.Seed
		if leaving != nil && leaving.DeletionTimestamp != nil && (view.Seed == nil || view.Seed.UID != leaving.UID) {
			return nil, nil
		}
		if err := errors.Join(r.stillOurs(view.Deployment), coroner.examine(view)); err != nil {
			return nil, err
		}
		if view.reporter() != nil {
			setback.Note(view.Seed.Status.LastOperation)
		}
		if answer := LastError(view.Seed); r.Asked && answer == LastError(r.Before.Seed) && view.Seed.Generation > r.Before.Seed.Generation {
			return nil, failure.Unhealthy.New("the gardenlet has tried again, and lastOperation is Reconcile Error as before: %s", answer).
				WithRemedy("Mend the cause, and run again. %s", seeDocs)
		}
		verdict := Judge(view, level, r.Conditions)
		if r.HandsOver && level == Healthy && view.Deployment.Spec.Template.Labels[object.OwnerLabel] != "" {
			verdict.pending("the gardenlet has not deployed itself from its Gardenlet resource yet")
		}
		if r.Changed || verdict.UnderWay {
			lastMove = time.Now()
		}
		if len(verdict.Missing) > 0 && time.Since(lastMove) > standstill {
			return nil, watch.TimedOut(what, standstill, verdict.Missing)
		}
		return verdict.Missing, nil
	})
	return view, r.explain(ctx, view, setback.AddTo(err))
}

func (r Rollout) excused() []corev1.Pod {
	if r.Changed {
		return r.Before.Pods
	}
	return nil
}

func (r Rollout) stillOurs(live *appsv1.Deployment) error {
	var what string
	switch {
	case live == nil || live.UID != r.Deployment.UID:
		what = "deleted"
	case !r.HandsOver && live.Generation > r.Deployment.Generation && !equality.Semantic.DeepEqual(live.Spec.Template, r.Deployment.Spec.Template):
		what = "changed the pod template of"
	default:
		return nil
	}
	return failure.Unhealthy.New("someone else %s %s while this run waited for it", what, object.Deployment).
		WithRemedy("Find out who else manages the gardenlet (see the Deployment's managed fields), stop that, and run again.")
}

// AwaitStopped waits until no gardenlet pod runs, and none is about to.
func AwaitStopped(ctx context.Context, clusters cluster.Pair) error {
	w := watch.New(clusters)
	deployment := watch.Add[appsv1.Deployment](w, object.Deployment)
	pods := watch.Add[corev1.Pod](w, object.Pods, client.MatchingLabels(object.GardenletLabels))
	return w.Until(ctx, "the gardenlet to stop", func() (missing []string, _ error) {
		d := deployment.One()
		if d != nil && d.DeletionTimestamp == nil && (d.Status.ObservedGeneration < d.Generation || d.Status.Replicas > 0) {
			missing = append(missing, "the Deployment is scaling down")
		}
		for _, pod := range pods.All() {
			if !ended(pod) {
				missing = append(missing, fmt.Sprintf("pod %s is still there%s", pod.Name, heldBy(pod)))
			}
		}
		return missing, nil
	})
}

func heldBy(pod corev1.Pod) string {
	if len(pod.Finalizers) == 0 {
		return ""
	}
	return fmt.Sprintf(", with the finalizers %q", pod.Finalizers)
}
