// Package standin is a node.Runtime that plays the gardenlet inside this process, for what the real one cannot be made to do
// quickly. Any other pod just runs.
//
// It knows only what is in the cluster. A pod's gardenlet reads the mounted configuration, acts with the pod's
// ServiceAccount, and reaches the garden by Gardener's own bootstrap code.
package standin

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"
	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/node"
)

// Cluster is the seed cluster that a stand-in serves.
type Cluster struct {
	// Config and Client are an administrator's.
	Config *rest.Config
	Client client.Client
	// GardenerSource is the directory of the Gardener module, which has the CRDs.
	GardenerSource string
	// DefaultVersion is the version of a gardenlet whose image has none in its tag.
	DefaultVersion string
}

// Stats is what a stand-in has done so far.
type Stats struct {
	// PodsStarted counts the gardenlet pods whose container has started, and Crashes how often one has exited by itself.
	PodsStarted, Crashes int
	// Bootstraps counts the certificates that gardenlets have obtained.
	Bootstraps int
	// Registrations counts how often a gardenlet has created the Seed.
	Registrations int
	// Leader is the name of the pod that leads, if any.
	Leader string
	// HealthyAt is when the leader last saw its Seed turn healthy.
	HealthyAt time.Time
}

// StandIn runs the containers of one cluster.
type StandIn struct {
	cluster Cluster
	script  script
	// leadership holds a token while a gardenlet leads.
	leadership chan struct{}

	mu    sync.Mutex
	stats Stats
}

// New returns a stand-in whose pods are all quick and healthy.
func New(cluster Cluster) *StandIn {
	return &StandIn{cluster: cluster, script: script{changed: make(chan struct{})}, leadership: make(chan struct{}, 1)}
}

// Stats returns what has happened so far.
func (s *StandIn) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

func (s *StandIn) count(change func(*Stats)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.stats)
}

// Obstacle returns what the pod is missing, or else what the script has for it.
func (s *StandIn) Obstacle(c *node.Container) (node.Obstacle, <-chan struct{}) {
	b, changed := s.role(c).now()
	obstacle := node.Obstacle{Unschedulable: b.Unschedulable}
	switch {
	case c.Missing != nil:
		obstacle.Waiting = c.Missing
	case b.PullError != "":
		obstacle.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: b.PullError}
	case b.ConfigError != "":
		obstacle.Waiting = &corev1.ContainerStateWaiting{Reason: node.ConfigError, Message: b.ConfigError}
	}
	return obstacle, changed
}

// Run plays the container.
func (s *StandIn) Run(ctx context.Context, c *node.Container) error {
	r := s.role(c)
	if r.pod.IsGardenlet() && c.Restarts() == 0 {
		s.count(func(s *Stats) { s.PodsStarted++ })
	}
	err := s.play(ctx, c, r)
	if ctx.Err() != nil {
		return err
	}
	s.count(func(s *Stats) { s.Crashes++ })
	crash, scripted := errors.AsType[*Crash](err)
	if !scripted {
		return err
	}
	for _, line := range crash.Log {
		c.Logf("%s", line)
	}
	return &node.Exit{Code: cmp.Or(crash.ExitCode, 1), Message: crash.Message}
}

func (s *StandIn) role(c *node.Container) role {
	pod := Pod{Pod: c.Pod, Version: s.cluster.DefaultVersion, Config: &gardenletconfigv1alpha1.GardenletConfiguration{}}
	if _, tag := c.Image(); tag != "" {
		if _, err := semver.NewVersion(tag); err == nil || !pod.IsGardenlet() {
			pod.Version = tag
		}
	}
	if config, err := mountedConfig(c); err == nil {
		pod.Config = config
	}
	return role{script: &s.script, pod: pod}
}

// play returns why the container exited.
func (s *StandIn) play(ctx context.Context, c *node.Container, r role) error {
	b, changed := r.now()
	if b.Crash != nil {
		return b.Crash
	}
	tasks, ctx := errgroup.WithContext(ctx)
	if r.pod.IsGardenlet() {
		g, err := s.newGardenlet(c, r)
		if err != nil {
			return err
		}
		tasks.Go(func() error { return g.run(ctx) })
	}
	tasks.Go(func() error {
		b, err := r.await(ctx, func(b Behaviour) bool { return b.Crash != nil })
		if err != nil {
			return err
		}
		return b.Crash
	})
	// The real readiness probe starts after 10 s, so a container that fails at its start is never Ready. Here it is Ready
	// at once, unless it has crashed before.
	if c.Restarts() > 0 {
		b.ReadyAfter = max(b.ReadyAfter, time.Second)
	}
	if b.ReadyAfter > 0 {
		c.SetReady(ctx, false)
		node.Pause(ctx, b.ReadyAfter, changed)
	}
	c.SetReady(ctx, true)
	return tasks.Wait()
}
