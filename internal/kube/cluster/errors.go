package cluster

import (
	"crypto/tls"
	"errors"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// Authorization and admission both answer 403. Only the wording tells them apart.
var denial = regexp.MustCompile(`User ".*" cannot |is attempting to grant RBAC permissions`)

// IsDenied reports that we lack the right to make a request, as opposed to the server objecting to its content.
func IsDenied(err error) bool { return apierrors.IsForbidden(err) && denial.MatchString(err.Error()) }

// IsRefused reports that the server understood a request and objects to its content.
func IsRefused(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) && !IsDenied(err)
}

// IsAbsent reports that an object, or its whole kind, does not exist.
func IsAbsent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// IgnoreAbsent is nil for an error that IsAbsent.
func IgnoreAbsent(err error) error {
	if IsAbsent(err) {
		return nil
	}
	return err
}

// IsUntrusted reports that the server's certificate does not fit the kubeconfig.
func IsUntrusted(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}

func unreachable(side object.Side, host string, cause error) error {
	return failure.Unreachable.New("the %s cluster at %s is unreachable: %w", side, host, cause).
		WithRemedy("Check the address and the CA in the %s cluster's kubeconfig, and the network from here to it.", side)
}

func rejected(side object.Side, host string) error {
	return failure.Unreachable.New("the %s cluster at %s rejects the credentials", side, host).
		WithRemedy("Renew the %s cluster's kubeconfig.", side)
}

// Conflicts paces a caller that reads an object again after each conflict.
var Conflicts = wait.Backoff{Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5, Steps: attempts}
