package cluster

import (
	"context"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// renewalRetry is the pause after a renewal that has failed.
const renewalRetry = 20 * time.Second

// Issuer hands out credentials that last for a while.
type Issuer func(context.Context) (config *rest.Config, lifetime time.Duration, err error)

// ConnectRenewing is Connect for credentials that may expire before the run ends.
func ConnectRenewing(ctx context.Context, side object.Side, issue Issuer, kinds Kinds) (*Cluster, error) {
	transport := &renewing{issue: issue}
	config, err := transport.renew(ctx)
	if err != nil {
		return nil, err
	}
	return connect(ctx, side, config, kinds, transport)
}

// renewing replaces its credentials halfway through their life, and when the server rejects them.
type renewing struct {
	issue Issuer

	mutex sync.Mutex
	// current is nil once the server has rejected it.
	current *credentials
}

type credentials struct {
	transport http.RoundTripper
	renewAt   time.Time
}

func (t *renewing) RoundTrip(request *http.Request) (*http.Response, error) {
	used, err := t.fresh(request.Context())
	if err != nil {
		return nil, err
	}
	response, err := used.transport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		if t.current == used {
			t.current = nil
		}
	}
	return response, err
}

func (t *renewing) fresh(ctx context.Context) (*credentials, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	// Renewal must not wait for the lock, which may itself be waiting for new credentials.
	ctx = WithWriteGate(ctx, func(context.Context) error { return nil })
	switch {
	case t.current == nil:
		if _, err := t.renew(ctx); err != nil {
			return nil, err
		}
	case time.Now().After(t.current.renewAt):
		// These credentials still work, so an issuer that is down must not hold up the request.
		ctx, cancel := context.WithTimeout(ctx, briefOutage)
		defer cancel()
		if _, err := t.renew(ctx); err != nil {
			progress.From(ctx).Warnf("Carrying on with credentials that could not be renewed yet: %v", err)
			t.current.renewAt = time.Now().Add(renewalRetry)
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
	t.current = &credentials{transport: transport, renewAt: time.Now().Add(lifetime / 2)}
	return config, nil
}
