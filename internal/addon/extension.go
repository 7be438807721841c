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
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/object"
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

func requestReconcile(manifest *object.Object, now time.Time) {
	for key, value := range operation(v1beta1constants.GardenerOperationReconcile, now) {
		object.Annotate(manifest, key, value)
	}
}

func judgeExtension(live *object.Object) verdict {
	switch {
	case operationOf(live) == v1beta1constants.GardenerOperationWaitForState:
		return verdict{missing: "its restore was interrupted: run reconcile --restore again", hopeless: true}
	case migrating(live):
		return verdict{missing: "it is handing over its state: run migrate again to finish that", hopeless: true}
	}
	return judgeAnswer(live)
}

// judgeMigration is met when the controller has handed over its state and let go.
func judgeMigration(live *object.Object) verdict {
	if live.Text("status", "lastOperation", "type") != string(gardencorev1beta1.LastOperationTypeMigrate) {
		return notPickedUp(live)
	}
	return judgeAnswer(live)
}

func judgeAnswer(live *object.Object) verdict {
	extension, err := object.As[extensionsv1alpha1.Extension](live)
	if err != nil {
		return verdict{missing: err.Error(), hopeless: true}
	}
	// A controller removes a reconcile request as it begins, and the others only when it is done.
	if extension.Status.LastOperation == nil || operationOf(live) == v1beta1constants.GardenerOperationReconcile {
		return notPickedUp(live)
	}
	if err := health.CheckExtensionObject(extension); err != nil {
		return verdict{missing: err.Error(), failing: extension.Status.LastError != nil}
	}
	return verdict{}
}

func notPickedUp(live *object.Object) verdict {
	return verdict{missing: fmt.Sprintf("no controller has picked it up: is one installed for type %q and class %q?",
		live.Text("spec", "type"), live.Text("spec", "class"))}
}

func operationOf(live *object.Object) string {
	return live.Annotation(v1beta1constants.GardenerOperation)
}

func migrating(live *object.Object) bool {
	return operationOf(live) == v1beta1constants.GardenerOperationMigrate ||
		live.Text("status", "lastOperation", "type") == string(gardencorev1beta1.LastOperationTypeMigrate)
}

func releaseExtension(ctx context.Context, clusters cluster.Pair, live, _ *object.Object) error {
	if live.Annotation(v1beta1constants.ConfirmationDeletion) == "true" {
		return nil
	}
	_, err := clusters.Set(ctx, live.Ref(), "true", "metadata", "annotations", v1beta1constants.ConfirmationDeletion)
	return err
}
