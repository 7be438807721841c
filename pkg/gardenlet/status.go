package gardenlet

import (
	"context"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/bootstrap"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Status is how a seed is now.
type Status struct {
	SeedName string `json:"seedName"`
	Healthy  bool   `json:"healthy"`
	// Problems say why it is not healthy.
	Problems []string `json:"problems,omitempty"`
	// GardenletVersion is what the gardenlet reports, and GardenletImage what its Deployment asks for.
	GardenletVersion  string                           `json:"gardenletVersion"`
	GardenletImage    string                           `json:"gardenletImage"`
	Rollout           *Rollout                         `json:"rollout,omitempty"`
	LastOperation     *gardencorev1beta1.LastOperation `json:"lastOperation,omitempty"`
	Conditions        []gardencorev1beta1.Condition    `json:"conditions"`
	CertificateExpiry time.Time                        `json:"certificateExpiry,omitzero"`
	// Drift is what Reconcile would change. It is nil without imports and an image, and is no ill health.
	Drift  *Plan         `json:"drift,omitempty"`
	Addons []AddonStatus `json:"addons,omitempty"`
}

// Rollout counts the gardenlet's pods.
type Rollout struct {
	Desired   int32 `json:"desired"`
	Updated   int32 `json:"updated"`
	Available int32 `json:"available"`
}

// AddonStatus is how one add-on is now.
type AddonStatus struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Ready     bool   `json:"ready"`
	// Problem says why it is not ready.
	Problem string `json:"problem,omitempty"`
}

// Status looks once, and waits for nothing. For a seed that is not healthy it returns both the status and an error.
func (j *Job) Status(ctx context.Context) (*Status, error) {
	r := &run{Job: j, purpose: snapshot.Tend, preview: true}
	if j.needImage() == nil {
		r.purpose = snapshot.Reconcile
	} else if j.config != nil {
		j.log.Warn("Drift is unknown, since the input names no gardenlet image")
	}
	return operate(ctx, r, r.status)
}

func (r *run) status(ctx context.Context) (*Status, error) {
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	addons := object.Refs(addon.Manifests(addon.Declared(r.imports())...))
	if r.purpose == snapshot.Reconcile {
		addons = nil
		for _, a := range r.desired.Addons {
			addons = append(addons, a.Manifest.Ref())
		}
	}
	s, drift, err := r.observeDrift(ctx, addons)
	if err != nil {
		return nil, err
	}

	status := r.describeGardenlet(s)
	status.Drift, status.Problems = drift, r.problems(s)
	for _, ref := range addons {
		problem := r.log.Redact(addon.Missing(s.Live(ref)))
		status.Addons = append(status.Addons, AddonStatus{
			Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, Ready: problem == "", Problem: problem,
		})
		if problem != "" && !s.PlainGarden {
			status.Problems = append(status.Problems, ref.String()+": "+problem)
		}
	}
	if !status.CertificateExpiry.IsZero() && s.Now.After(status.CertificateExpiry) {
		status.Problems = append(status.Problems, "the gardenlet's certificate has expired")
	}
	if status.Healthy = len(status.Problems) == 0; !status.Healthy {
		return status, failure.Unhealthy.New("seed %s is not healthy:\n- %s", s.SeedName, strings.Join(status.Problems, "\n- ")).
			WithRemedy("reconcile repairs what it can; docs/troubleshooting.md has the rest.")
	}
	return status, nil
}

func (r *run) observeDrift(ctx context.Context, addons []object.Ref) (*snapshot.Snapshot, *Plan, error) {
	if r.purpose != snapshot.Reconcile {
		s, err := r.observeRunning(ctx, addons...)
		return s, nil, err
	}
	p, err := r.draftReconcile(ctx)
	if err != nil {
		return nil, nil, err
	}
	return p.Snapshot, r.describeReconcile(p), nil
}

func (r *run) problems(s *snapshot.Snapshot) []string {
	switch {
	case r.clusters.Seed == nil && s.Seed == nil:
		return []string{"the Seed is not registered"}
	case r.clusters.Seed == nil, s.PlainGarden && s.Deployment != nil:
		return nil
	}
	return r.redactAll(health.Judge(s.View, health.Healthy, r.imports().RequiredConditions).Missing)
}

func (r *run) describeGardenlet(s *snapshot.Snapshot) *Status {
	status := &Status{SeedName: s.SeedName, CertificateExpiry: bootstrap.Expiry(s), Conditions: []gardencorev1beta1.Condition{}}
	if d := s.Deployment; d != nil {
		for _, container := range d.Spec.Template.Spec.Containers {
			if container.Name == object.Deployment.Name {
				status.GardenletImage = container.Image
			}
		}
		if note, paused := d.Annotations[object.PausedAnnotation]; paused {
			r.log.Warnf("The gardenlet is paused (%q), so reconcile and delete are refused", note)
		}
		status.Rollout = &Rollout{
			Desired: ptr.Deref(d.Spec.Replicas, 1), Updated: d.Status.UpdatedReplicas, Available: d.Status.AvailableReplicas,
		}
	}
	if s.Seed == nil {
		return status
	}
	if s.Seed.Status.Gardener != nil {
		status.GardenletVersion = s.Seed.Status.Gardener.Version
	}
	if status.LastOperation = s.Seed.Status.LastOperation; status.LastOperation != nil {
		status.LastOperation.Description = r.log.Redact(status.LastOperation.Description)
	}
	for _, condition := range s.Seed.Status.Conditions {
		condition.Message = r.log.Redact(condition.Message)
		status.Conditions = append(status.Conditions, condition)
	}
	return status
}
