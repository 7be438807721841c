package standin

import (
	"context"
	"fmt"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/controllerutils"
	kubernetesutils "github.com/gardener/gardener/pkg/utils/kubernetes"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	installationFinalizer = "core.gardener.cloud/controllerinstallation"
	credentialsFinalizer  = "core.gardener.cloud/backupbucket"
)

// syncInstallation reports a provider extension as installed, though nothing is.
func (c *seedController) syncInstallation(ctx context.Context, installation *gardencorev1beta1.ControllerInstallation) error {
	if installation.DeletionTimestamp != nil {
		// In a real seed a living Extension keeps its controller's installation. Here one installation stands for all.
		var extensions extensionsv1alpha1.ExtensionList
		if err := c.seed.List(ctx, &extensions); ignoreAbsent(err) != nil {
			return err
		}
		if len(extensions.Items) > 0 {
			return fmt.Errorf("the Extension %s still requires %s", client.ObjectKeyFromObject(&extensions.Items[0]), installation.Name)
		}
		return controllerutils.RemoveFinalizers(ctx, c.garden, installation, installationFinalizer)
	}
	if !slices.Contains(installation.Finalizers, installationFinalizer) {
		return controllerutils.AddFinalizers(ctx, c.garden, installation, installationFinalizer)
	}

	before := installation.DeepCopy()
	set := func(kind gardencorev1beta1.ConditionType, status gardencorev1beta1.ConditionStatus, reason, message string) {
		installation.Status.Conditions = withCondition(installation.Status.Conditions, kind, status, reason, message)
	}
	set(gardencorev1beta1.ControllerInstallationValid, gardencorev1beta1.ConditionTrue, "RegistrationValid", "It is valid.")
	set(gardencorev1beta1.ControllerInstallationInstalled, gardencorev1beta1.ConditionTrue, "InstallationSuccessful", "It is installed.")
	set(gardencorev1beta1.ControllerInstallationProgressing, gardencorev1beta1.ConditionFalse, "ControllerRolledOut", "It is rolled out.")
	b, _ := c.role.now()
	if message, failing := b.FalseConditions[gardencorev1beta1.SeedExtensionsReady]; failing {
		set(gardencorev1beta1.ControllerInstallationHealthy, gardencorev1beta1.ConditionFalse, "ControllerNotHealthy", message)
	} else {
		set(gardencorev1beta1.ControllerInstallationHealthy, gardencorev1beta1.ConditionTrue, "ControllerHealthy", "It is healthy.")
	}
	if apiequality.Semantic.DeepEqual(before.Status, installation.Status) {
		return nil
	}
	return c.garden.Status().Update(ctx, installation)
}

// syncBucket reports a BackupBucket as ready. Like the real one, it needs the credentials, and protects them by a finalizer.
func (c *seedController) syncBucket(ctx context.Context, bucket *gardencorev1beta1.BackupBucket) error {
	protected, deleted := slices.Contains(bucket.Finalizers, gardencorev1beta1.GardenerName), bucket.DeletionTimestamp != nil
	switch {
	case !protected && deleted:
		return nil
	case !protected:
		return controllerutils.AddFinalizers(ctx, c.garden, bucket, gardencorev1beta1.GardenerName)
	}
	credentials, err := kubernetesutils.GetCredentialsByObjectReference(ctx, c.garden, *bucket.Spec.CredentialsRef)
	if err != nil {
		return fmt.Errorf("the BackupBucket %s has no credentials: %s", bucket.Name, err.Error())
	}

	if deleted {
		var entries gardencorev1beta1.BackupEntryList
		if err := c.garden.List(ctx, &entries, client.MatchingFields{"spec.bucketName": bucket.Name}); err != nil {
			return err
		}
		if len(entries.Items) > 0 {
			return fmt.Errorf("the BackupEntry %s still uses the BackupBucket", client.ObjectKeyFromObject(&entries.Items[0]))
		}
		if err := controllerutils.RemoveFinalizers(ctx, c.garden, credentials, credentialsFinalizer); err != nil {
			return err
		}
		return controllerutils.RemoveFinalizers(ctx, c.garden, bucket, gardencorev1beta1.GardenerName)
	}

	if !slices.Contains(credentials.GetFinalizers(), credentialsFinalizer) {
		if err := controllerutils.AddFinalizers(ctx, c.garden, credentials, credentialsFinalizer); err != nil {
			return err
		}
	}
	status := gardencorev1beta1.BackupBucketStatus{
		ObservedGeneration: bucket.Generation,
		LastOperation: lastOperation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateSucceeded,
			"The bucket is ready."),
	}
	b, _ := c.role.now()
	if b.HoldBucket {
		return nil
	}
	if message, failing := b.FalseConditions[gardencorev1beta1.SeedBackupBucketsReady]; failing {
		status.LastOperation.State, status.LastOperation.Description = gardencorev1beta1.LastOperationStateError, message
		status.LastError = &gardencorev1beta1.LastError{Description: message}
	}
	if bucket.Status.ObservedGeneration == bucket.Generation && apiequality.Semantic.DeepEqual(bucket.Status.LastError, status.LastError) {
		return nil
	}
	bucket.Status = status
	return c.garden.Status().Update(ctx, bucket)
}
