package cluster

import (
	"context"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/progress"
)

// Issuer hands out credentials that last for a while.
type Issuer func(context.Context) (config *rest.Config, lifetime time.Duration, err error)

// ConnectRenewing is Connect for credentials that may expire before the run ends.
func ConnectRenewing(ctx context.Context, side object.Side, issue Issuer) (*Cluster, error) {
	transport := &renewing{issue: issue}
	config, err := transport.renew(ctx)
	if err != nil {
		return nil, err
	}
	return connect(ctx, side, config, transport)
}

// renewing replaces its credentials halfway through their life, and when the server rejects them.
type renewing struct {
	issue Issuer

	mutex   sync.Mutex
	current http.RoundTripper
	renewAt time.Time
}

func (t *renewing) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, err := t.fresh(request.Context())
	if err != nil {
		return nil, err
	}
	response, err := transport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		t.mutex.Lock()
		t.renewAt = time.Time{}
		t.mutex.Unlock()
	}
	return response, err
}

func (t *renewing) fresh(ctx context.Context) (http.RoundTripper, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if time.Now().After(t.renewAt) {
		// Renewal must not wait for the lock, which may itself be waiting for new credentials.
		if _, err := t.renew(WithWriteGate(ctx, func(context.Context) error { return nil })); err != nil {
			return nil, err
		}
	}
	return t.current, nil
}

func (t *renewing) renew(ctx context.Context) (*rest.Config, error) {
	config, lifetime, err := t.issue(ctx)
	if err != nil {
		return nil, err
	}
	progress.From(ctx).Hide(string(config.KeyData))
	transport, err := transportFor(config)
	if err != nil {
		return nil, err
	}
	t.current, t.renewAt = transport, time.Now().Add(lifetime/2)
	return config, nil
}
