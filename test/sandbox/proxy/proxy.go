// Package proxy stands between the job and an API server, to count, spoil and delay its requests from outside.
package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/pki"
)

// The headers by which an API server learns who a front proxy speaks for.
const (
	UserHeader  = "X-Remote-User"
	GroupHeader = "X-Remote-Group"
)

// Upstream is an API server.
type Upstream struct {
	URL string
	// CA signs the server's certificate and those of its users.
	CA *pki.CA
	// FrontProxy is a client certificate that may speak for any user.
	FrontProxy pki.Pair
}

// Proxy is another address of an API server. It knows the same users.
type Proxy struct {
	URL string

	name    string
	traffic *Traffic
	users   *x509.CertPool
	server  *http.Server
	// plain carries bearer tokens, and front the identities of client certificates.
	plain, front *http.Transport
}

var quiet = log.New(io.Discard, "", 0)

// Start returns a proxy on loopback. Requests of the job and of Helm go into traffic under the given name; those of others,
// such as the gardenlet, pass untouched.
func Start(name string, upstream Upstream, serving pki.Pair, traffic *Traffic) (*Proxy, error) {
	target, err := url.Parse(upstream.URL)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	transport := func(certificates ...tls.Certificate) *http.Transport {
		config := &tls.Config{RootCAs: upstream.CA.Pool(), Certificates: certificates}
		return &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: true, DisableCompression: true}
	}
	p := &Proxy{
		URL: "https://" + listener.Addr().String(), name: name, traffic: traffic, users: upstream.CA.Pool(),
		plain: transport(), front: transport(upstream.FrontProxy.TLS()),
	}
	p.server = &http.Server{
		Handler: &httputil.ReverseProxy{
			Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
			Transport:     p,
			FlushInterval: -1,
			ErrorLog:      quiet,
			ErrorHandler:  drop,
		},
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{serving.TLS()}, ClientAuth: tls.RequestClientCert},
		ErrorLog:  quiet,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connectionKey{}, &connection{Conn: conn})
		},
	}
	go func() { _ = p.server.ServeTLS(listener, "", "") }()
	return p, nil
}

// Close drops all connections. From then on the address refuses new ones.
func (p *Proxy) Close() {
	_ = p.server.Close()
	p.plain.CloseIdleConnections()
	p.front.CloseIdleConnections()
}

type connectionKey struct{}

// connection is a client's connection, with the number of requests that await an answer on it.
type connection struct {
	net.Conn
	waiting atomic.Int32
}

var errDropped = errors.New("dropped by the proxy")

// drop leaves a request with no answer, as a broken network or a dead server does. A connection that other requests wait on
// is spared, or one fault would spoil them all.
func drop(_ http.ResponseWriter, req *http.Request, err error) {
	if conn := req.Context().Value(connectionKey{}).(*connection); errors.Is(err, errDropped) && conn.waiting.Load() == 0 {
		_ = conn.Close()
	}
	panic(http.ErrAbortHandler)
}

// RoundTrip answers one request of a client.
func (p *Proxy) RoundTrip(req *http.Request) (*http.Response, error) {
	conn := req.Context().Value(connectionKey{}).(*connection)
	conn.waiting.Add(1)
	defer conn.waiting.Add(-1)

	if agent := req.UserAgent(); !strings.HasPrefix(agent, "landscaper-gardenlet") && !strings.HasPrefix(agent, "Helm") {
		return p.forward(req)
	}
	r, err := describe(p.name, req)
	if err != nil {
		return nil, err
	}
	fault, done := p.traffic.admit(r)
	defer done()
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	if r.Kind != Read {
		// The record must know the outcome of a change, even if the job dies meanwhile.
		req = req.WithContext(context.WithoutCancel(req.Context()))
	}

	resp, err := p.spoil(req, r, fault)
	if r.Fault = fault; err == nil {
		r.Status = resp.StatusCode
	}
	p.traffic.record(r)
	if err == nil && fault == DropAfter {
		_ = resp.Body.Close()
		return nil, errDropped
	}
	return resp, err
}

func (p *Proxy) spoil(req *http.Request, r Request, fault Fault) (*http.Response, error) {
	resource, injected := schema.GroupResource{Group: r.Group, Resource: r.Resource}, errors.New("injected by the sandbox")
	switch fault {
	case DropBefore:
		return nil, errDropped
	case TooManyRequests:
		resp := refusal(apierrors.NewTooManyRequests(injected.Error(), 1))
		resp.Header.Set("Retry-After", "1")
		return resp, nil
	case InternalError:
		return refusal(apierrors.NewInternalError(injected)), nil
	case Conflict:
		return refusal(apierrors.NewConflict(resource, r.Name, injected)), nil
	case Forbidden:
		return refusal(apierrors.NewForbidden(resource, r.Name, injected)), nil
	case Unauthorized:
		return refusal(apierrors.NewUnauthorized("Unauthorized")), nil
	}
	resp, err := p.forward(req)
	if err == nil && fault == EndWatch && r.Verb == "watch" {
		body := resp.Body
		time.AfterFunc(100*time.Millisecond, func() { _ = body.Close() })
		resp.Body = cleanEnd{body}
	}
	return resp, err
}

// forward sends a request on under the client's identity.
func (p *Proxy) forward(req *http.Request) (*http.Response, error) {
	req.Header.Del(UserHeader)
	req.Header.Del(GroupHeader)
	if len(req.TLS.PeerCertificates) == 0 {
		return p.plain.RoundTrip(req)
	}
	// Like an API server, judge the certificate at each request, so that it expires on an open connection too.
	cert := req.TLS.PeerCertificates[0]
	if _, err := cert.Verify(x509.VerifyOptions{Roots: p.users, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}); err != nil {
		if req.Header.Get("Authorization") != "" {
			return p.plain.RoundTrip(req)
		}
		return refusal(apierrors.NewUnauthorized("Unauthorized")), nil
	}
	req.Header.Set(UserHeader, cert.Subject.CommonName)
	req.Header[GroupHeader] = cert.Subject.Organization
	return p.front.RoundTrip(req)
}

func refusal(err *apierrors.StatusError) *http.Response {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	body, _ := json.Marshal(status)
	return &http.Response{
		StatusCode:    int(status.Code),
		Header:        http.Header{"Content-Type": {"application/json"}},
		Body:          io.NopCloser(strings.NewReader(string(body))),
		ContentLength: int64(len(body)),
	}
}

// cleanEnd turns any end of a stream into a regular one.
type cleanEnd struct{ io.ReadCloser }

func (c cleanEnd) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	if err != nil {
		err = io.EOF
	}
	return n, err
}
