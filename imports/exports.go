package imports

import gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

// Exports is the result of a run. It is the same from run to run, and every key is always there.
type Exports struct {
	SeedName          string      `json:"seedName"`
	State             State       `json:"state"`
	GardenletVersion  string      `json:"gardenletVersion"`
	GardenletImage    string      `json:"gardenletImage"`
	ClusterIdentity   string      `json:"clusterIdentity"`
	KubernetesVersion string      `json:"kubernetesVersion"`
	Conditions        []Condition `json:"conditions"`
}

// State is what a run left the seed as.
type State string

// The states of a seed.
const (
	Ready      State = "Ready"
	Registered State = "Registered"
	Removed    State = "Removed"
)

// Condition is a Seed condition without the parts that change from run to run.
type Condition struct {
	Type   gardencorev1beta1.ConditionType   `json:"type"`
	Status gardencorev1beta1.ConditionStatus `json:"status"`
	Reason string                            `json:"reason"`
}
