package addon

import (
	"fmt"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	gardenerhealth "github.com/gardener/gardener/pkg/utils/kubernetes/health"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// UntilDistinct is how long a request has to wait to be later than the last answer, whose time has whole seconds only.
// Within the same second, that answer would count for the new request too. The limit allows for a controller's wrong clock.
func UntilDistinct(live *object.Object, now time.Time) time.Duration {
	answered, err := time.Parse(time.RFC3339, live.Text("status", "lastOperation", "lastUpdateTime"))
	if err != nil {
		return 0
	}
	return min(max(answered.Add(time.Second).Sub(now), 0), 3*time.Second)
}

func judgeExtension(live *object.Object) Verdict {
	switch {
	case AwaitsState(live):
		return Verdict{Missing: "its restore was interrupted: run reconcile --restore again", Final: true}
	case Migrating(live):
		return Verdict{Missing: "it is handing over its state: run migrate again to finish that", Final: true}
	}
	return judgeAnswer(live)
}

// JudgeMigration is met when the controller has handed over its state and let go.
func JudgeMigration(live *object.Object) Verdict {
	switch {
	case live == nil:
		return absent
	case lastOperationOf(live) != gardencorev1beta1.LastOperationTypeMigrate:
		return notPickedUp(live)
	}
	return judgeAnswer(live)
}

func judgeAnswer(live *object.Object) Verdict {
	extension, err := object.As[extensionsv1alpha1.Extension](live)
	if err != nil {
		return Verdict{Missing: err.Error(), Final: true}
	}
	last := extension.Status.LastOperation
	// A controller removes a reconcile request as it begins, and the others only when it is done.
	if last == nil || operationOf(live) == v1beta1constants.GardenerOperationReconcile {
		return notPickedUp(live)
	}
	switch reported := errorInAnswer(live); {
	case reported != "":
		return Verdict{Missing: reported, Failing: true}
	case gardenerhealth.CheckExtensionObject(extension) == nil:
		return Verdict{}
	case last.State == gardencorev1beta1.LastOperationStateProcessing:
		return Verdict{Missing: fmt.Sprintf("its controller is at work: %s", last.Description)}
	}
	return Verdict{Missing: fmt.Sprintf("its controller has not finished this request; the last operation is %s %s", last.Type, last.State)}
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

func notPickedUp(live *object.Object) Verdict {
	return Verdict{Missing: fmt.Sprintf("no controller has picked it up: is one installed for type %q and class %q?",
		live.Text("spec", "type"), live.Text("spec", "class"))}
}

// NeedsRequest reports whether an Extension's controller has to be asked again. Unless it is, it retries a lasting error
// only every few minutes, and never a request that it lost in a crash.
func NeedsRequest(live *object.Object) bool {
	atWork := live.Text("status", "lastOperation", "state") == string(gardencorev1beta1.LastOperationStateProcessing)
	v := judgeExtension(live)
	return operationOf(live) == "" && (v.Failing || v.Missing != "" && !v.Final && !atWork)
}

func operationOf(live *object.Object) string {
	return live.Annotation(v1beta1constants.GardenerOperation)
}

func lastOperationOf(live *object.Object) gardencorev1beta1.LastOperationType {
	return gardencorev1beta1.LastOperationType(live.Text("status", "lastOperation", "type"))
}

// AwaitsState is true of an Extension whose restore has not stored its state yet.
func AwaitsState(live *object.Object) bool {
	return operationOf(live) == v1beta1constants.GardenerOperationWaitForState
}

// Restoring is true until its controller has taken that state.
func Restoring(live *object.Object) bool {
	return AwaitsState(live) || operationOf(live) == v1beta1constants.GardenerOperationRestore
}

// Migrating is true once an Extension has been asked to hand its state over.
func Migrating(live *object.Object) bool {
	return operationOf(live) == v1beta1constants.GardenerOperationMigrate ||
		lastOperationOf(live) == gardencorev1beta1.LastOperationTypeMigrate
}
