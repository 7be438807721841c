// Package pki issues the sandbox's throwaway certificates.
//
// Its inputs are fixed and its randomness cannot fail, so an error here is a bug, and panics.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// Year is the validity of a certificate whose expiry is of no interest.
const Year = 365 * 24 * time.Hour

// Pair is a certificate and its key, in PEM.
type Pair struct {
	Cert, Key []byte
}

// TLS returns the pair for a tls.Config.
func (p Pair) TLS() tls.Certificate {
	return must(tls.X509KeyPair(p.Cert, p.Key))
}

// CA is a certificate authority. Its key is RSA in PKCS #1, the only form that gardener-apiserver signs with.
type CA struct {
	Pair

	cert *x509.Certificate
	key  *rsa.PrivateKey
}

// NewCA returns a self-signed authority.
func NewCA(name string) *CA {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-2 * Year),
		NotAfter:              time.Now().Add(10 * Year),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return &CA{
		Pair: Pair{Cert: encode("CERTIFICATE", der), Key: encode("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))},
		cert: must(x509.ParseCertificate(der)),
		key:  key,
	}
}

// Pool returns a pool that trusts the authority alone.
func (ca *CA) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(ca.cert)
	return pool
}

// Client issues a Kubernetes user's certificate. With a negative validity it has expired.
func (ca *CA) Client(user string, groups []string, validity time.Duration) Pair {
	return ca.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: groups},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, validity)
}

// Server issues a certificate for loopback, and for any further names.
func (ca *CA) Server(names ...string) Pair {
	return ca.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "localhost"},
		DNSNames:    append([]string{"localhost"}, names...),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, Year)
}

func (ca *CA) issue(template *x509.Certificate, validity time.Duration) Pair {
	template.NotBefore = time.Now().Add(min(validity, 0) - time.Hour)
	template.NotAfter = time.Now().Add(validity)
	template.KeyUsage = x509.KeyUsageDigitalSignature
	public, key := newKey()
	return Pair{Cert: encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, ca.cert, public, ca.key))), Key: key}
}

// SigningKey returns a key for signing tokens, in PEM.
func SigningKey() []byte {
	_, key := newKey()
	return key
}

func newKey() (crypto.PublicKey, []byte) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	return key.Public(), encode("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(key)))
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
