// Package cluster gives checked clients for the garden and the seed cluster, which ride out passing faults.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

const (
	// connectTimeout bounds the first request to a server that never answers.
	connectTimeout = 10 * time.Second
	// briefOutage is how long to retry a server that has never answered; longOutage, one that has and may be restarting.
	briefOutage = 3 * time.Second
	longOutage  = time.Minute
)

// Cluster is a connection that has worked.
type Cluster struct {
	client.WithWatch

	Side    object.Side
	Config  *rest.Config
	Version version.Info
	// ClockSkew is how far the clock of the cluster is ahead of ours.
	ClockSkew time.Duration

	httpClient *http.Client
}

// Connect proves that the cluster is reachable and accepts the credentials.
func Connect(ctx context.Context, side object.Side, config *rest.Config, kinds Kinds) (*Cluster, error) {
	transport, err := transportFor(config)
	if err != nil {
		return nil, failure.Invalid.New("the %s cluster's kubeconfig is unusable: %w", side, err)
	}
	return connect(ctx, side, config, kinds, transport)
}

func connect(ctx context.Context, side object.Side, config *rest.Config, kinds Kinds, transport http.RoundTripper) (*Cluster, error) {
	c := &Cluster{Side: side, Config: rest.CopyConfig(config)}
	c.Config.UserAgent = object.Manager
	c.Config.QPS = -1 // The server's priority and fairness limits us; a client-side limit only adds latency.
	c.Config.WarningHandlerWithContext = warnings{side}
	progress.From(ctx).Hide(config.BearerToken, config.Password, string(config.KeyData))

	if err := c.readVersion(ctx, &retrying{next: transport, side: side, retryFor: briefOutage}); err != nil {
		return nil, err
	}
	c.httpClient = &http.Client{Transport: &retrying{next: transport, side: side, retryFor: longOutage}}
	mapper, err := newMapper(c.Config, c.httpClient, slices.Concat(builtIn, kinds.Groups))
	if err != nil {
		return nil, err
	}
	c.WithWatch, err = client.NewWithWatch(c.Config, client.Options{
		HTTPClient: c.httpClient, Scheme: kinds.Scheme, Mapper: mapper, FieldOwner: object.Manager,
	})
	return c, err
}

func transportFor(config *rest.Config) (http.RoundTripper, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = object.Manager
	return rest.TransportFor(config)
}

// readVersion reads the server's version and clock. It also opens the connection that all later requests share.
func (c *Cluster) readVersion(parent context.Context, transport http.RoundTripper) error {
	ctx := parent
	if c.Config.ExecProvider == nil { // A plugin may be waiting for a person to log in.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(parent, connectTimeout)
		defer cancel()
	}
	server, _, err := rest.DefaultServerUrlFor(c.Config)
	if err != nil {
		return failure.Invalid.New("the %s cluster's address is unusable: %w", c.Side, err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.JoinPath("version").String(), nil)
	if err != nil {
		return err
	}

	response, err := transport.RoundTrip(request)
	switch {
	case errors.Is(parent.Err(), context.Canceled):
		return context.Cause(parent)
	case err != nil && ctx.Err() != nil:
		return unreachable(c.Side, server.Host, errors.New("no answer in time"))
	case err != nil:
		return err
	}
	defer response.Body.Close()

	if response.StatusCode == http.StatusForbidden {
		return rejected(c.Side, server.Host)
	}
	if json.NewDecoder(response.Body).Decode(&c.Version) != nil || c.Version.GitVersion == "" {
		return unreachable(c.Side, server.Host, fmt.Errorf("it answers %q, and not with a Kubernetes version", response.Status))
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.ClockSkew = time.Until(date)
	}
	return nil
}

// Now is the time by the cluster's clock, so that a laptop's wrong clock does not age Leases. It may be a second
// behind, and is never ahead.
func (c *Cluster) Now() time.Time { return time.Now().Add(c.ClockSkew) }

// Rejection says how a server rejects a kubeconfig, or nothing. Unreachable is not rejected: its user has another network than we.
func Rejection(ctx context.Context, config *rest.Config) string {
	switch status, err := Probe(ctx, config); {
	case status == http.StatusUnauthorized:
		return config.Host + " rejects its certificate"
	case IsUntrusted(err):
		return fmt.Sprintf("it does not trust %s (%v)", config.Host, err)
	case err != nil:
		progress.From(ctx).Warnf("The gardenlet's kubeconfig cannot be tried from here: %v", err)
	}
	return ""
}

// Probe makes one request with other credentials, and returns the server's status code or the reason why there is none.
func Probe(ctx context.Context, config *rest.Config) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, briefOutage)
	defer cancel()
	transport, err := rest.TransportFor(config)
	if err != nil {
		return 0, err
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.JoinPath("api").String(), nil)
	if err != nil {
		return 0, err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// warnings passes an API server's warnings on to the user.
type warnings struct{ side object.Side }

// noWarningsKey marks a context whose requests' warnings are dropped.
type noWarningsKey struct{}

func (w warnings) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if ctx.Value(noWarningsKey{}) == nil {
		progress.From(ctx).Warnf("The %s cluster warns: %s", w.side, text)
	}
}
