package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	gardenletvalidation "github.com/gardener/gardener/pkg/api/config/gardenlet/v1alpha1/validation"
	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	"github.com/gardener/gardener/pkg/controllerutils"
	"github.com/gardener/gardener/pkg/gardenlet/bootstrap"
	"github.com/gardener/gardener/pkg/gardenlet/bootstrappers"
	"github.com/gardener/gardener/pkg/utils"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	kubernetesutils "github.com/gardener/gardener/pkg/utils/kubernetes"
	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/node"
)

const (
	// leasePeriod is how often the real gardenlet renews its Leases.
	leasePeriod = 2 * time.Second
	retryPeriod = 200 * time.Millisecond
	maxBackOff  = 2 * time.Second

	// userAgent also names the field manager.
	userAgent = "gardenlet"
	tokenPath = "/var/run/secrets/kubernetes.io/serviceaccount/token"
)

// gardenlet is one run of a gardenlet's container.
type gardenlet struct {
	standIn   *StandIn
	container *node.Container
	role      role
	config    *gardenletconfigv1alpha1.GardenletConfiguration

	// seed acts with the pod's own rights.
	seed       client.Client
	seedAccess *rest.Config
	// These are known once the leader has its credentials.
	garden            client.WithWatch
	gardenAccess      *rest.Config
	certificateExpiry metav1.Time
}

// newGardenlet does what every pod does, leader or not: it loads and validates the configuration.
func (s *StandIn) newGardenlet(c *node.Container, r role) (*gardenlet, error) {
	config, err := mountedConfig(c)
	if err != nil {
		return nil, err
	}
	if errs := gardenletvalidation.ValidateGardenletConfiguration(config, nil); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	if config.SeedConfig == nil || config.SeedConfig.Name == "" {
		return nil, errors.New("seedConfig.metadata.name must be set in the gardenlet configuration")
	}

	access := rest.AnonymousClientConfig(s.cluster.Config)
	access.BearerToken = string(c.Files[tokenPath])
	if file := cmp.Or(c.Getenv("KUBECONFIG"), config.SeedClientConnection.Kubeconfig); file != "" {
		if c.Files[file] == nil {
			return nil, fmt.Errorf("stat %s: no such file or directory", file)
		}
		if access, err = restConfig(c.Files[file]); err != nil {
			return nil, fmt.Errorf("loading %s: %w", file, err)
		}
	}
	access.UserAgent = userAgent
	seed, err := client.New(access, client.Options{Scheme: kubernetes.SeedScheme, Mapper: s.cluster.Client.RESTMapper()})
	return &gardenlet{standIn: s, container: c, role: r, config: config, seed: seed, seedAccess: access}, err
}

// run stands by until it is the leader, and then leads. It returns why the process exits.
func (g *gardenlet) run(ctx context.Context) error {
	g.container.Logf("Starting gardenlet %s", g.role.pod.Version)
	select {
	case g.standIn.leadership <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-g.standIn.leadership }()
	defer g.resign(ctx)
	for err := g.holdElection(ctx, g.container.Pod.Name); err != nil; err = g.holdElection(ctx, g.container.Pod.Name) {
		g.container.Logf("Cannot acquire the election Lease: %v", err)
		if node.Pause(ctx, retryPeriod, nil); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	g.container.Logf("Elected leader")

	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		for node.Pause(ctx, leasePeriod, nil); ctx.Err() == nil; node.Pause(ctx, leasePeriod, nil) {
			_ = g.holdElection(ctx, g.container.Pod.Name) // A leader outlasts a restart of its API server.
		}
		return nil
	})
	tasks.Go(func() error { return g.leadUnlessSilent(ctx) })
	return tasks.Wait()
}

// holdElection writes the election Lease. The pods share a process, so the election itself is a channel.
func (g *gardenlet) holdElection(ctx context.Context, holder string) error {
	g.standIn.count(func(s *Stats) { s.Leader = holder })
	election := g.config.LeaderElection
	if !*election.LeaderElect {
		return nil
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: election.ResourceNamespace, Name: election.ResourceName}}
	_, err := controllerutil.CreateOrUpdate(ctx, g.seed, lease, func() error {
		if holder != "" {
			holder += "_" + string(g.container.Pod.UID)
		}
		lease.Spec.HolderIdentity = &holder
		lease.Spec.LeaseDurationSeconds = new(int32(election.LeaseDuration.Seconds()))
		lease.Spec.RenewTime = new(metav1.NowMicro())
		return nil
	})
	return err
}

func (g *gardenlet) resign(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leasePeriod)
	defer cancel()
	_ = g.holdElection(ctx, "") // The next leader overwrites it anyway.
}

var errSilenced = errors.New("silenced")

func (g *gardenlet) leadUnlessSilent(ctx context.Context) error {
	for {
		if _, err := g.role.await(ctx, func(b Behaviour) bool { return !b.Silent }); err != nil {
			return err
		}
		tasks, ctx := errgroup.WithContext(ctx)
		tasks.Go(func() error { return g.lead(ctx) })
		tasks.Go(func() error {
			if _, err := g.role.await(ctx, func(b Behaviour) bool { return b.Silent }); err != nil {
				return err
			}
			return errSilenced
		})
		if err := tasks.Wait(); !errors.Is(err, errSilenced) {
			return err
		}
	}
}

// lead follows the start of the real gardenlet, step by step.
func (g *gardenlet) lead(ctx context.Context) error {
	if err := (&bootstrappers.SeedConfigChecker{SeedClient: g.seed, SeedConfig: g.config.SeedConfig}).Start(ctx); err != nil {
		return err
	}
	if err := g.connectToGarden(ctx); err != nil {
		return err
	}
	if err := verifyVersion(ctx, g.garden, g.role.pod.Version); err != nil {
		return fmt.Errorf("failed verifying Gardener version: %w", err)
	}
	if err := g.registerSeed(ctx); err != nil {
		return fmt.Errorf("could not register seed %q: %w", g.config.SeedConfig.Name, err)
	}
	if err := g.handOverForSelfUpgrades(ctx); err != nil {
		return fmt.Errorf("failed creating the Gardenlet object for self-upgrades: %w", err)
	}
	return (&seedController{gardenlet: g, name: g.config.SeedConfig.Name}).run(ctx)
}

func (g *gardenlet) connectToGarden(ctx context.Context) error {
	result := &bootstrappers.KubeconfigBootstrapResult{}
	err := (&bootstrappers.GardenKubeconfig{RuntimeClient: g.seed, Log: logr.Discard(), Config: g.config, Result: result}).Start(ctx)
	if result.CSRName != "" {
		g.container.Logf("Obtained a client certificate by %s", result.CSRName)
		g.standIn.count(func(s *Stats) { s.Bootstraps++ })
	}
	if err != nil {
		return err
	}
	if result.Kubeconfig == nil {
		result.Kubeconfig = g.container.Files[g.config.GardenClientConnection.Kubeconfig]
	}
	access, err := restConfig(result.Kubeconfig)
	if err != nil {
		return err
	}
	certificate, err := kubernetesutils.ClientCertificateFromRESTConfig(access)
	if err != nil {
		return fmt.Errorf("failed to get gardenlet client certificate: %w", err)
	}
	g.certificateExpiry = metav1.NewTime(certificate.Leaf.NotAfter)
	access.AcceptContentTypes = g.config.GardenClientConnection.AcceptContentTypes
	g.gardenAccess = access
	if g.garden, err = client.NewWithWatch(access, client.Options{Scheme: kubernetes.GardenScheme}); err != nil {
		return err
	}
	if result.CSRName != "" {
		if err := bootstrap.DeleteBootstrapAuth(ctx, g.garden, g.garden, result.CSRName); err != nil {
			return fmt.Errorf("failed cleaning bootstrap auth data: %w", err)
		}
	}
	return nil
}

// registerSeed merges the annotations, and replaces the labels and the spec.
func (g *gardenlet) registerSeed(ctx context.Context) error {
	template := g.config.SeedConfig.DeepCopy()
	seed := &gardencorev1beta1.Seed{ObjectMeta: metav1.ObjectMeta{Name: template.Name}}
	outcome, err := controllerutils.GetAndCreateOrMergePatch(ctx, g.garden, seed, func() error {
		seed.Annotations = utils.MergeStringMaps(seed.Annotations, template.Annotations)
		seed.Labels = utils.MergeStringMaps(map[string]string{v1beta1constants.GardenRole: v1beta1constants.GardenRoleSeed}, template.Labels)
		seed.Spec = template.Spec
		return nil
	})
	if err != nil {
		return err
	}
	g.container.Logf("Seed %s: %s", seed.Name, outcome)
	if outcome == controllerutil.OperationResultCreated {
		g.standIn.count(func(s *Stats) { s.Registrations++ })
	}
	// The seed authorizer allows this once it has learnt of the Seed, and so also what follows.
	return wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		return g.garden.Get(ctx, client.ObjectKey{Name: gardenerutils.ComputeGardenNamespace(seed.Name)}, &corev1.Namespace{}) == nil, nil
	})
}
