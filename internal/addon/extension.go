package addon

import (
	"context"
	"fmt"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

func declaredExtensions(in *imports.Imports) []*Addon {
	var addons []*Addon
	for _, declared := range in.Extensions {
		extension := &extensionsv1alpha1.Extension{Spec: extensionsv1alpha1.ExtensionSpec{DefaultSpec: extensionsv1alpha1.DefaultSpec{
			Type: declared.Type, Class: new(extensionsv1alpha1.ExtensionClass(declared.Class)), ProviderConfig: declared.ProviderConfig,
		}}}
		object.Annotate(extension, phaseAnnotation, string(declared.Lifecycle.Delete))
		ref := object.Seed.Ref(object.ExtensionKind, declared.Namespace, declared.Name)
		addons = append(addons, &Addon{
			Manifest:  object.New(ref, extensionsv1alpha1.SchemeGroupVersion.Version, extension),
			Timeout:   declared.Timeout.Duration,
			Lifecycle: declared.Lifecycle,
		})
	}
	return addons
}

// operation is the annotations that ask an Extension's controller to act. The time tells its answer from older ones.
func operation(name string, now time.Time) map[string]string {
	return map[string]string{
		v1beta1constants.GardenerOperation: name,
		v1beta1constants.GardenerTimestamp: now.UTC().Format(time.RFC3339Nano),
	}
}

// untilDistinct is how long a request has to wait to be later than the last answer, whose time has whole seconds only.
// Within the same second, that answer would count for the new request too. The limit allows for a controller's wrong clock.
func untilDistinct(live *object.Object, now time.Time) time.Duration {
	answered, err := time.Parse(time.RFC3339, live.Text("status", "lastOperation", "lastUpdateTime"))
	if err != nil {
		return 0
	}
	return min(max(answered.Add(time.Second).Sub(now), 0), 3*time.Second)
}

func requestReconcile(manifest *object.Object, now time.Time) {
	for key, value := range operation(v1beta1constants.GardenerOperationReconcile, now) {
		object.Annotate(manifest, key, value)
	}
}

// keepRequestTime keeps the time of the last request from showing as a field that has left the manifest.
func keepRequestTime(manifest, live *object.Object) {
	if requested := live.Annotation(v1beta1constants.GardenerTimestamp); requested != "" {
		object.Annotate(manifest, v1beta1constants.GardenerTimestamp, requested)
	}
}

func amendExtension(d *Delivery, live *object.Object) error {
	// Another's Extension is the owner check's to refuse.
	if ours := live.OwnedBy(d.Manifest.GetLabels()[object.OwnerLabel]); ours && !live.Terminating() {
		for _, field := range []string{"type", "class"} {
			if has, wants := live.Text("spec", field), d.Manifest.Text("spec", field); has != wants {
				return failure.Invalid.New("%s has the %s %q, which cannot become %q: its controller would never clean up",
					live.Ref(), field, has, wants).
					WithRemedy("Give the extension another name. That creates a new one, and deletes this one.")
			}
		}
	}
	if err := d.planRestore(live); err != nil {
		return err
	}
	// Unless it is asked, a controller retries a lasting error only every few minutes, and never a request that it lost in a crash.
	atWork := live.Text("status", "lastOperation", "state") == string(gardencorev1beta1.LastOperationStateProcessing)
	if v := judgeExtension(live); operationOf(live) == "" && (v.failing || v.missing != "" && !v.hopeless && !atWork) {
		d.rewrite(live)
	}
	return nil
}

func judgeExtension(live *object.Object) verdict {
	switch {
	case awaitsState(live):
		return verdict{missing: "its restore was interrupted: run reconcile --restore again", hopeless: true}
	case migrating(live):
		return verdict{missing: "it is handing over its state: run migrate again to finish that", hopeless: true}
	}
	return judgeAnswer(live)
}

// judgeMigration is met when the controller has handed over its state and let go.
func judgeMigration(live *object.Object) verdict {
	switch {
	case live == nil:
		return absent
	case lastOperationOf(live) != gardencorev1beta1.LastOperationTypeMigrate:
		return notPickedUp(live)
	}
	return judgeAnswer(live)
}

func judgeAnswer(live *object.Object) verdict {
	extension, err := object.As[extensionsv1alpha1.Extension](live)
	if err != nil {
		return verdict{missing: err.Error(), hopeless: true}
	}
	last := extension.Status.LastOperation
	// A controller removes a reconcile request as it begins, and the others only when it is done.
	if last == nil || operationOf(live) == v1beta1constants.GardenerOperationReconcile {
		return notPickedUp(live)
	}
	switch reported := errorInAnswer(live); {
	case reported != "":
		return verdict{missing: reported, failing: true}
	case health.CheckExtensionObject(extension) == nil:
		return verdict{}
	case last.State == gardencorev1beta1.LastOperationStateProcessing:
		return verdict{missing: fmt.Sprintf("its controller is at work: %s", last.Description)}
	}
	return verdict{missing: fmt.Sprintf("its controller has not finished this request; the last operation is %s %s", last.Type, last.State)}
}

// errorInAnswer is the lastError, unless that is left from an earlier request, as it is until a later one has ended.
func errorInAnswer(live *object.Object) string {
	requested, _ := time.Parse(time.RFC3339Nano, live.Annotation(v1beta1constants.GardenerTimestamp))
	reported, err := time.Parse(time.RFC3339, live.Text("status", "lastError", "lastUpdateTime"))
	if live.Field("status", "observedGeneration") != live.GetGeneration() ||
		err == nil && reported.Before(requested.Truncate(time.Second)) {
		return ""
	}
	return live.Text("status", "lastError", "description")
}

func notPickedUp(live *object.Object) verdict {
	return verdict{missing: fmt.Sprintf("no controller has picked it up: is one installed for type %q and class %q?",
		live.Text("spec", "type"), live.Text("spec", "class"))}
}

func operationOf(live *object.Object) string {
	return live.Annotation(v1beta1constants.GardenerOperation)
}

func lastOperationOf(live *object.Object) gardencorev1beta1.LastOperationType {
	return gardencorev1beta1.LastOperationType(live.Text("status", "lastOperation", "type"))
}

func awaitsState(live *object.Object) bool {
	return operationOf(live) == v1beta1constants.GardenerOperationWaitForState
}

func restoring(live *object.Object) bool {
	return awaitsState(live) || operationOf(live) == v1beta1constants.GardenerOperationRestore
}

func migrating(live *object.Object) bool {
	return operationOf(live) == v1beta1constants.GardenerOperationMigrate ||
		lastOperationOf(live) == gardencorev1beta1.LastOperationTypeMigrate
}

// releaseExtension confirms the deletion, and wakes a controller that has failed at it before.
func releaseExtension(ctx context.Context, r removal) error {
	annotations := map[string]string{v1beta1constants.ConfirmationDeletion: "true"}
	// On a living Extension, a new time would void the last answer for the run that follows a kill.
	if r.live.Terminating() {
		annotations[v1beta1constants.GardenerTimestamp] = r.Clusters.Seed.Now().UTC().Format(time.RFC3339Nano)
	}
	_, err := r.Clusters.Set(ctx, r.live.Ref(), annotations, "metadata", "annotations")
	return err
}
