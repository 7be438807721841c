package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/proxy"
)

// distant is the round trip to another region.
const distant = 50 * time.Millisecond

func (b *bench) size(context.Context) error {
	job, jobErr := os.Stat(b.job)
	peer, peerErr := os.Stat(b.peer)
	if err := errors.Join(jobErr, peerErr); err != nil {
		return err
	}
	fmt.Printf("\nStripped binary: the job %.0f MB, Helm %.0f MB.\n", float64(job.Size())/1e6, float64(peer.Size())/1e6)
	return nil
}

func (b *bench) unchanged(ctx context.Context) error {
	for _, roundTrip := range []time.Duration{0, distant} {
		ours, theirs, err := b.unchangedInTurn(ctx, roundTrip)
		if err != nil {
			return err
		}
		compare(fmt.Sprintf("Unchanged run, %s round trip", roundTrip), ours, theirs)
	}
	return nil
}

// unchangedInTurn alternates the two programs, so that whatever else the machine does meets both alike.
func (b *bench) unchangedInTurn(ctx context.Context, roundTrip time.Duration) (ours, theirs samples, err error) {
	byJob, jobErr := b.lease(ctx, roundTrip)
	byHelm, helmErr := b.lease(ctx, roundTrip)
	if err := errors.Join(jobErr, helmErr); err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, byJob.Release(ctx), byHelm.Release(ctx)) }()
	if _, err := b.installWithHelm(ctx, byHelm); err != nil {
		return nil, nil, err
	}

	ours, err = b.repeat(func() (sample, error) {
		peer, err := b.helm(ctx, byHelm)
		if theirs = append(theirs, peer); err != nil {
			return sample{}, err
		}
		return b.reconcile(ctx, byJob)
	})
	return ours, theirs[1:], err
}

func (b *bench) install(ctx context.Context) error {
	for _, roundTrip := range []time.Duration{0, distant} {
		var theirs samples
		var lags spread
		ours, err := b.repeat(func() (sample, error) {
			peer, err := b.onNewSeed(ctx, roundTrip, b.installWithHelm)
			if theirs = append(theirs, peer); err != nil {
				return sample{}, err
			}
			return b.onNewSeed(ctx, roundTrip, func(ctx context.Context, s *subject) (sample, error) {
				run, err := b.reconcile(ctx, s)
				if err != nil {
					return run, err
				}
				healthy, err := healthyAt(ctx, s)
				run.excluded = healthy.Sub(deploymentWritten(run))
				lags = append(lags, float64(run.ended.Sub(healthy))/float64(distant))
				return run, err
			})
		})
		if err != nil {
			return err
		}
		compare(fmt.Sprintf("Install, %s round trip", roundTrip), ours, theirs[1:])
		if roundTrip == distant {
			fmt.Printf("From the Seed turning healthy to the job's exit: %s round trips.\n", spread(slices.Sorted(slices.Values(lags[1:]))).show(1))
		}
	}
	return nil
}

// healthyAt waits, since the job may see the healthy Seed before the stand-in has noted the time.
func healthyAt(ctx context.Context, s *subject) (at time.Time, err error) {
	err = sandbox.Eventually(ctx, func() error {
		if at = s.StandIn.Stats().HealthyAt; at.IsZero() {
			return errors.New("the stand-in has not seen its Seed healthy")
		}
		return nil
	})
	return at, err
}

func (b *bench) onNewSeed(ctx context.Context, roundTrip time.Duration, take func(context.Context, *subject) (sample, error)) (sample, error) {
	s, err := b.lease(ctx, roundTrip)
	if err != nil {
		return sample{}, err
	}
	run, err := take(ctx, s)
	return run, errors.Join(err, s.Release(ctx))
}

// installWithHelm makes Helm's token, namespace and bootstrap Secret outside its time.
func (b *bench) installWithHelm(ctx context.Context, s *subject) (sample, error) {
	if err := s.PrepareBootstrap(ctx); err != nil {
		return sample{}, err
	}
	deployments, err := s.Cluster.Watch(ctx, &appsv1.DeploymentList{}, client.InNamespace("garden"))
	if err != nil {
		return sample{}, err
	}
	defer deployments.Stop()
	available := make(chan time.Time, 1)
	go func() {
		defer close(available)
		for event := range deployments.ResultChan() {
			if d, ok := event.Object.(*appsv1.Deployment); ok && d.Status.AvailableReplicas == *d.Spec.Replicas {
				available <- time.Now()
				return
			}
		}
	}()

	run, err := b.helm(ctx, s)
	if err != nil {
		return sample{}, err
	}
	at, seen := <-available
	if !seen {
		return sample{}, errors.New("the watch ended before Helm's Deployment was available")
	}
	run.excluded = at.Sub(deploymentWritten(run))
	return run, s.AwaitHealthy(ctx)
}

// deploymentWritten is when the stand-in's own time begins. It ends with what the program waits for.
func deploymentWritten(run sample) time.Time {
	writes := run.requests.Writes().Where(func(r proxy.Request) bool { return r.Resource == "deployments" })
	if len(writes) == 0 {
		return run.ended
	}
	return writes[0].Time
}

func compare(title string, ours, theirs samples) {
	printHeader(title)
	ours.print("The job")
	theirs.print("Helm")
	fmt.Printf("\nThe job is %.1f times as fast.\n", theirs.seconds().median()/ours.seconds().median())
}
