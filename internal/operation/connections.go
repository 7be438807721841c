package operation

import (
	"context"
	"errors"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/parallel"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/connect"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/observe"
)

// Connection is what is known of one cluster. Err says why it is not ready.
type Connection struct {
	Side                                      object.Side
	Err                                       error
	Server, User, Identity, KubernetesVersion string
}

// Check tries each cluster. If one is not ready, it returns both the connections and an error.
func (j *Job) Check(ctx context.Context) ([]Connection, error) {
	return operate(ctx, j, model.ToInspect, func(ctx context.Context, r *run) ([]Connection, error) {
		garden, seed := Connection{Side: object.Garden}, Connection{Side: object.Seed}
		r.clusters, garden.Err, seed.Err = connect.Directly(ctx, j.sources)
		if j.imports.RegisterOnly {
			garden = r.introduce(ctx, garden)
			return []Connection{garden}, garden.Err
		}
		if r.clusters.Seed == nil && seed.Err == nil {
			if seed.Err = errors.New("the way to the seed cluster leads through the garden"); garden.Err == nil {
				seed.Err = r.connectThroughGarden(ctx)
			}
		}
		both, _ := parallel.Map(ctx, []Connection{garden, seed}, func(ctx context.Context, c Connection) (Connection, error) {
			return r.introduce(ctx, c), nil
		})
		return both, errors.Join(both[0].Err, both[1].Err)
	})
}

// introduce asks a cluster that has been reached who it is, and who we are.
func (r *run) introduce(ctx context.Context, connection Connection) Connection {
	if connection.Err != nil {
		return connection
	}
	c, review := r.clusters.Of(connection.Side), &authenticationv1.SelfSubjectReview{}
	connection.Server, connection.KubernetesVersion = c.Config.Host, c.Version.GitVersion
	if connection.Err = c.Create(ctx, review); connection.Err == nil {
		connection.User = review.Status.UserInfo.Username
		connection.Identity, connection.Err = observe.Identity(ctx, r.clusters, connection.Side)
	}
	return connection
}
