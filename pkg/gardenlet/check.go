package gardenlet

import (
	"context"
	"errors"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Connection is what is known of one cluster.
type Connection struct {
	// Cluster is garden or seed.
	Cluster string `json:"cluster"`
	Ready   bool   `json:"ready"`
	// Problem says why it is not ready.
	Problem           string `json:"problem,omitempty"`
	Server            string `json:"server,omitempty"`
	User              string `json:"user,omitempty"`
	Identity          string `json:"identity,omitempty"`
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
}

// Check tries each cluster. If one is not ready, it returns both the connections and an error.
func (j *Job) Check(ctx context.Context) ([]Connection, error) {
	r := &run{Job: j, purpose: snapshot.Tend, preview: true}
	return operate(ctx, r, func(ctx context.Context) ([]Connection, error) {
		gardenErr, seedErr := r.connectDirectly(ctx)
		if r.clusters.Seed == nil && seedErr == nil && !r.imports().RegisterOnly {
			if seedErr = errGardenFirst; gardenErr == nil {
				seedErr = r.connectThroughGarden(ctx)
			}
		}

		var garden, seed Connection
		var both sync.WaitGroup
		both.Go(func() { garden, gardenErr = r.introduce(ctx, object.Garden, gardenErr) })
		if r.imports().RegisterOnly {
			both.Wait()
			return []Connection{garden}, gardenErr
		}
		seed, seedErr = r.introduce(ctx, object.Seed, seedErr)
		both.Wait()
		return []Connection{garden, seed}, errors.Join(gardenErr, seedErr)
	})
}

var errGardenFirst = errors.New("the way to the seed cluster leads through the garden")

// introduce describes a cluster, or the error that connecting to it gave.
func (r *run) introduce(ctx context.Context, side object.Side, err error) (Connection, error) {
	connection := Connection{Cluster: string(side)}
	if err == nil {
		c, review := r.clusters.Of(side), &authenticationv1.SelfSubjectReview{}
		connection.Server, connection.KubernetesVersion = r.log.Redact(c.Config.Host), c.Version.GitVersion
		if err = c.Create(ctx, review); err == nil {
			connection.User = review.Status.UserInfo.Username
			connection.Identity, err = snapshot.IdentityOf(ctx, r.clusters, side)
		}
	}
	if connection.Ready = err == nil; err != nil {
		connection.Problem = r.log.Redact(err.Error())
	}
	return connection, err
}
