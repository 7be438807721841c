package health

import (
	"fmt"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/utils"
	certificatesv1 "k8s.io/api/certificates/v1"
)

// RequestsOf picks the requests for a seed's client certificate.
func RequestsOf(seedName string, requests []certificatesv1.CertificateSigningRequest) []certificatesv1.CertificateSigningRequest {
	return slices.DeleteFunc(requests, func(request certificatesv1.CertificateSigningRequest) bool {
		parsed, err := utils.DecodeCertificateRequest(request.Spec.Request)
		return err != nil || parsed.Subject.CommonName != v1beta1constants.SeedUserNamePrefix+seedName
	})
}

// RequestState says why a request has no certificate.
func RequestState(request *certificatesv1.CertificateSigningRequest) string {
	state := "is not approved: gardener-controller-manager does that"
	for _, condition := range request.Status.Conditions {
		if condition.Type != certificatesv1.CertificateApproved {
			return fmt.Sprintf("CertificateSigningRequest %s is %s: %s", request.Name, condition.Type, condition.Message)
		}
		state = "is approved, but not signed: the garden's kube-controller-manager does that"
	}
	return fmt.Sprintf("CertificateSigningRequest %s %s", request.Name, state)
}
