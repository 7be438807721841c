package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/proxy"
)

const (
	fleetSize             = 20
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

func (b *bench) fleet(ctx context.Context) (err error) {
	seeds := make([]*subject, fleetSize)
	for i := range seeds {
		if seeds[i], err = b.lease(ctx, distant); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, seeds[i].Release(ctx)) }()
	}

	fmt.Printf("\n%d jobs at once against one garden, %s round trip\n\n", fleetSize, distant)
	fmt.Println("| Case | Seconds for all | Garden requests of each | Garden writes of each |\n|---|---|---|---|")
	for _, round := range []struct{ name, logLevel string }{{"Install", "info"}, {"Unchanged", "info"}, {"Change", "debug"}} {
		runs, started := make(samples, fleetSize), time.Now()
		var jobs errgroup.Group
		for i, s := range seeds {
			s.imports.Set("componentConfiguration.logLevel", round.logLevel)
			jobs.Go(func() (err error) {
				runs[i], err = b.reconcile(ctx, s)
				runs[i].requests = runs[i].requests.Where(func(r proxy.Request) bool { return r.Cluster == "garden" })
				return err
			})
		}
		if err := jobs.Wait(); err != nil {
			return err
		}
		fmt.Printf("| %s | %.1f | %s | %s |\n", round.name, time.Since(started).Seconds(),
			runs.of(func(s sample) float64 { return float64(len(s.requests)) }).show(0),
			runs.of(func(s sample) float64 { return float64(len(s.requests.Writes())) }).show(0))
	}
	return nil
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

	if err := fillCluster(ctx, s); err != nil {
		return err
	}
	if err := fillGarden(ctx, s); err != nil {
		return err
	}
	return b.settled(ctx, s, fmt.Sprintf("%d Shoots, %d Seeds, %d Secrets and ConfigMaps", crowdShoots, crowdSeeds, crowdObjects))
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
