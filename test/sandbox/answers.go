package sandbox

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	authenticationv1alpha1 "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// ShortLivedKubeconfigs returns an address of the garden at which each adminkubeconfig claims to expire after the given time,
// since the garden grants no less than ten minutes.
func (s *Seed) ShortLivedKubeconfigs(lifetime time.Duration) (Access, error) {
	return s.changeAnswers(func(response *http.Response) error {
		if !asksForKubeconfig(response.Request) || response.StatusCode != http.StatusCreated {
			return nil
		}
		var answer authenticationv1alpha1.AdminKubeconfigRequest
		if err := errors.Join(json.NewDecoder(response.Body).Decode(&answer), response.Body.Close()); err != nil {
			return err
		}
		answer.Status.ExpirationTimestamp = metav1.NewTime(time.Now().Add(lifetime))
		body, err := json.Marshal(answer)
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), -1
		response.Header.Del("Content-Length")
		return err
	})
}

func asksForKubeconfig(request *http.Request) bool {
	return strings.HasSuffix(request.URL.Path, "/adminkubeconfig")
}

// ClockAhead returns an address of the garden whose Date header is wrong by the given time.
func (s *Seed) ClockAhead(by time.Duration) (Access, error) {
	return s.changeAnswers(func(response *http.Response) error {
		response.Header.Set("Date", time.Now().Add(by).UTC().Format(http.TimeFormat))
		return nil
	})
}

// changeAnswers opens an address of the garden. Whoever uses it acts as the administrator.
func (s *Seed) changeAnswers(change func(*http.Response) error) (Access, error) {
	garden, err := url.Parse(s.GardenAccess.Server)
	if err != nil {
		return Access{}, err
	}
	transport, err := rest.TransportFor(s.GardenAccess.RESTConfig())
	if err != nil {
		return Access{}, err
	}
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0), ModifyResponse: change,
		Rewrite: func(r *httputil.ProxyRequest) {
			if r.SetURL(garden); asksForKubeconfig(r.In) {
				r.Out.Header.Set("Accept", "application/json")
				r.Out.Header.Del("Accept-Encoding")
			}
		},
	})
	server.EnableHTTP2, server.TLS = true, &tls.Config{Certificates: []tls.Certificate{s.Garden.CA.Server().TLS()}}
	server.StartTLS()
	s.atRelease(server.Close)
	return s.GardenAccess.Via(server.URL), nil
}
