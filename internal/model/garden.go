package model

import (
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// Garden is what the garden knows of all its Seeds.
type Garden struct {
	Seeds  []gardencorev1beta1.Seed
	Leases []coordinationv1.Lease
	// Deployers are the Gardenlets, and the ManagedSeeds. They hold only metadata.
	Deployers []Fact[[]*object.Object]
	// Shoots counts them by the name of their seed.
	Shoots Fact[map[string]int]
	// Now is by the garden's clock, which is ClockSkew ahead of ours.
	Now       time.Time
	ClockSkew time.Duration
}
