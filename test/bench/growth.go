package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

const (
	crowdShoots           = 2000
	crowdSeeds            = 200
	crowdObjects          = 5000
	resourcesPerComponent = 30
)

// growing runs one part on a seed at the distant round trip.
func (b *bench) growing(ctx context.Context, title string, part func(*subject) error) error {
	s, err := b.lease(ctx, distant)
	if err != nil {
		return err
	}
	printHeader(fmt.Sprintf("%s, %s round trip", title, distant))
	return errors.Join(part(s), s.Release(ctx))
}

// settled brings the seed to its input, and prints the runs after that.
func (b *bench) settled(ctx context.Context, s *subject, name string) error {
	runs, err := b.repeat(func() (sample, error) { return b.reconcile(ctx, s) })
	if err == nil {
		runs.print(name)
	}
	return err
}

func (b *bench) addons(ctx context.Context) error {
	return b.growing(ctx, "Unchanged run with ManagedResources", func(s *subject) error {
		s.RunResourceManager()
		for _, count := range []int{5, 50} {
			var resources []sandbox.Document
			for i := range count {
				name := fmt.Sprint("addon-", i)
				configMap := sandbox.Document{"apiVersion": "v1", "kind": "ConfigMap"}.Set("metadata", sandbox.Document{"namespace": "default", "name": name})
				resources = append(resources, sandbox.Document{"name": name, "manifests": []sandbox.Document{configMap}})
			}
			s.imports.Set("managedResources", resources)
			if err := b.settled(ctx, s, fmt.Sprintf("%d add-ons", count)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *bench) descriptor(ctx context.Context) error {
	return b.growing(ctx, fmt.Sprintf("Unchanged run with components of %d images each", resourcesPerComponent), func(s *subject) error {
		var images []sandbox.Document
		for i := range resourcesPerComponent {
			name := fmt.Sprint("image-", i)
			images = append(images, sandbox.Document{"name": name, "version": "v1.0.0", "type": "ociImage", "relation": "external"}.
				Set("access", sandbox.Document{"type": "ociRegistry", "imageReference": "registry.example.com/" + name + ":v1.0.0"}))
		}
		components := s.descriptor.Get("components").([]any)
		for _, count := range []int{20, 200} {
			for len(components) < count {
				other := sandbox.Document(components[0].(map[string]any)).Clone()
				components = append(components, other.Set("component.name", fmt.Sprint("example.com/c", len(components))).Set("component.resources", images))
			}
			s.descriptor["components"] = components
			if err := b.settled(ctx, s, fmt.Sprintf("%d components", count)); err != nil {
				return err
			}
		}
		return nil
	})
}

// crowd does not release its seed: the landscape ends next, which is quicker.
func (b *bench) crowd(ctx context.Context) error {
	s, err := b.lease(ctx, distant)
	if err != nil {
		return err
	}
	s.imports.Set("componentConfiguration.resources.capacity.shoots", crowdShoots)
	printHeader(fmt.Sprintf("Unchanged run in a crowd, %s round trip", distant))
	if err := b.settled(ctx, s, "Alone"); err != nil {
		return err
	}

	alone, err := b.statusOfAll(ctx, s)
	if err != nil {
		return err
	}

	if err := fillCluster(ctx, s); err != nil {
		return err
	}
	if err := fillGarden(ctx, s); err != nil {
		return err
	}
	if err := b.settled(ctx, s, fmt.Sprintf("%d Shoots, %d Seeds, %d Secrets and ConfigMaps", crowdShoots, crowdSeeds, crowdObjects)); err != nil {
		return err
	}
	crowded, err := b.statusOfAll(ctx, s)
	if err == nil {
		alone.print("status --all, alone")
		crowded.print("status --all, in the crowd")
	}
	return err
}

// statusOfAll allows for exit code 5, since the crowd's Seeds have no gardenlet.
func (b *bench) statusOfAll(ctx context.Context, s *subject) (samples, error) {
	return b.repeat(func() (sample, error) {
		return b.take(s, b.landscape.Processes.Command(ctx, b.job, "status", "--all", "--imports", b.file(s, "imports.yaml")), 5)
	})
}

func fillCluster(ctx context.Context, s *subject) error {
	payload := map[string]string{"payload": strings.Repeat("x", 1024)}
	return many(ctx, crowdObjects/2, func(i int) error {
		name := metav1.ObjectMeta{Namespace: "garden", Name: fmt.Sprint("other-", i)}
		return errors.Join(
			s.Cluster.Create(ctx, &corev1.Secret{ObjectMeta: name, StringData: payload}),
			s.Cluster.Create(ctx, &corev1.ConfigMap{ObjectMeta: name, Data: payload}),
		)
	})
}

// fillGarden puts all Shoots on the measured seed, which is the worst case for it. The other Seeds come last, since the
// sandbox's controller manager looks at each twice a second.
func fillGarden(ctx context.Context, s *subject) error {
	if err := many(ctx, crowdShoots, func(int) error {
		_, err := s.ScheduleShoot(ctx)
		return err
	}); err != nil {
		return err
	}
	var seed gardencorev1beta1.Seed
	if err := s.Garden.Get(ctx, client.ObjectKey{Name: s.Name}, &seed); err != nil {
		return err
	}
	return many(ctx, crowdSeeds-1, func(i int) error {
		name := metav1.ObjectMeta{Name: fmt.Sprint("other-", i)}
		return s.Garden.Create(ctx, &gardencorev1beta1.Seed{ObjectMeta: name, Spec: *seed.Spec.DeepCopy()})
	})
}

func many(ctx context.Context, count int, create func(int) error) error {
	all, failed := errgroup.WithContext(ctx)
	all.SetLimit(8)
	for i := 0; i < count && failed.Err() == nil; i++ {
		all.Go(func() error { return create(i) })
	}
	return all.Wait()
}
