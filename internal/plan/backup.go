package plan

import (
	"context"
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// backup is the plan for the backup Secret.
type backup struct {
	// manifest is nil if the Secret is not ours to write, and kept is one of ours that the imports no longer fill.
	manifest, kept *object.Object
	// seized is true if the manifest overwrites a foreign Secret.
	seized bool
	// hash is empty for credentials that are none of our business.
	hash string
}

func (d Desired) planBackup(ctx context.Context, s *snapshot.Snapshot) backup {
	ref := d.backupRef()
	if ref == nil {
		return backup{}
	}
	live, manifest, log := s.Live(*ref), d.backupSecret(), progress.From(ctx)
	same := reflect.DeepEqual(live.Field("data"), manifest.Field("data"))
	ours, hash := live.OwnedBy(s.SeedName), object.Hash(manifest.Field("data"))

	switch {
	case manifest == nil && ours:
		return backup{kept: live, hash: object.Hash(live.Field("data"))}
	case manifest == nil:
		return backup{}
	case live == nil:
		return backup{manifest: manifest, hash: hash}
	case !ours && same:
		return backup{hash: hash}
	case !ours && d.Config.Imports.SeedBackupCredentials == nil:
		log.Warnf("%s is not ours, so it is used as it is, although it differs from the Shoot's credentials", ref)
		return backup{}
	}
	if ours && !same {
		log.Warn("The backup credentials change. Shoots use the old ones until they are reconciled, so keep those valid until then")
	}
	return backup{manifest: manifest, hash: hash, seized: !ours}
}

// backupRef names the Seed's backup Secret. It is nil without a backup, and for a WorkloadIdentity.
func (d Desired) backupRef() *object.Ref {
	backup := d.Config.Configuration.SeedConfig.Spec.Backup
	if backup == nil || backup.CredentialsRef == nil || backup.CredentialsRef.Kind != object.SecretKind.Kind {
		return nil
	}
	return new(object.Garden.Ref(object.SecretKind, backup.CredentialsRef.Namespace, backup.CredentialsRef.Name))
}

// backupSecret is the manifest of the backup Secret, or nil if the job does not provide one.
func (d Desired) backupSecret() *object.Object {
	ref := d.backupRef()
	if ref == nil || d.BackupData == nil {
		return nil
	}
	return object.New(*ref, "v1", &corev1.Secret{Data: d.BackupData}).Seal(d.Config.Seed.GetName())
}
