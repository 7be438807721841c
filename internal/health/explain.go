package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	"github.com/gardener/gardener/pkg/utils"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
)

const (
	evidenceTimeout = 3 * time.Second
	logLines        = 20
	seeDocs         = "See docs/troubleshooting.md."
)

// explain adds what takes a request to find out. The run's time may be over, and any of it may be unreadable.
func (r Rollout) explain(ctx context.Context, view View, err error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), evidenceTimeout)
	defer cancel()

	if broken, ok := errors.AsType[brokenPod](err); ok {
		crash := failure.Unhealthy.New("%w", broken).
			WithRemedy("Mend the cause and run again, or run the previous input: what the old pods need is still there. %s", seeDocs)
		crash.Detail = r.lastWords(ctx, broken)
		return crash
	}
	if !errors.Is(err, watch.ErrTimeout) {
		return err
	}
	evidence := r.podWarnings(ctx, view)
	if view.reporter() == nil {
		evidence = append(evidence, r.pendingRequests(ctx)...)
	} else {
		evidence = append(evidence, progressing(view.Seed, Required(view.Seed, r.Conditions))...)
	}
	if r.HandsOver {
		evidence = append(evidence, r.handOverProblems(ctx)...)
	}
	for _, line := range evidence {
		err = fmt.Errorf("%w\n- %s", err, line)
	}
	return failure.Unhealthy.New("%w", err).WithRemedy("%s %s", failure.Of(err).Remedy, seeDocs)
}

// progressing gives the messages that a verdict leaves out. After each reconciliation they are stale, but a condition that
// has begun to fail is Progressing too, until its threshold has passed.
func progressing(seed *gardencorev1beta1.Seed, required []gardencorev1beta1.ConditionType) []string {
	var messages []string
	for _, condition := range seed.Status.Conditions {
		if condition.Status == gardencorev1beta1.ConditionProgressing && slices.Contains(required, condition.Type) {
			messages = append(messages, fmt.Sprintf("%s last said: %s", condition.Type, condition.Message))
		}
	}
	return messages
}

func (r Rollout) lastWords(ctx context.Context, broken brokenPod) string {
	last := broken.lastEnd()
	if last == nil {
		return ""
	}
	logs, err := r.Clusters.Seed.Logs(ctx, &broken.pod, broken.container.Name, logLines)
	switch {
	case logs != "":
		return "Its last log lines:\n" + logs
	case last.Message != "":
		return "Its termination message:\n" + strings.TrimSpace(last.Message)
	case err != nil:
		return "Its log could not be read: " + err.Error()
	}
	return ""
}

// podWarnings finds what only Events tell, such as a volume that cannot be mounted.
func (r Rollout) podWarnings(ctx context.Context, view View) []string {
	var warnings []string
	for _, pod := range view.CurrentPods() {
		if health.IsPodReady(&pod) || obstacleOf(pod) != "" {
			continue
		}
		var events corev1.EventList
		about := client.MatchingFields{"involvedObject.uid": string(pod.UID), "type": corev1.EventTypeWarning}
		if r.Clusters.Seed.List(ctx, &events, client.InNamespace(pod.Namespace), about) == nil && len(events.Items) > 0 {
			last := slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
			warnings = append(warnings, fmt.Sprintf("pod %s: %s", pod.Name, reasonAnd(last.Reason, last.Message)))
		}
	}
	return warnings
}

func (r Rollout) handOverProblems(ctx context.Context) (problems []string) {
	ref := object.Garden.Ref(seedmanagementv1alpha1.Kind("Gardenlet"), v1beta1constants.GardenNamespace, r.SeedName)
	if resource, _ := cluster.Read[seedmanagementv1alpha1.Gardenlet](ctx, r.Clusters, ref); resource != nil {
		for _, condition := range resource.Status.Conditions {
			if condition.Status != gardencorev1beta1.ConditionTrue {
				problems = append(problems, fmt.Sprintf("%s: %s is %s: %s", ref, condition.Type, condition.Status, condition.Message))
			}
		}
	}
	return problems
}

func (r Rollout) pendingRequests(ctx context.Context) []string {
	requests, _ := CertificateRequests(ctx, r.Clusters.Garden, r.SeedName)
	var pending []string
	for _, request := range requests {
		if len(request.Status.Certificate) == 0 {
			pending = append(pending, RequestState(&request))
		}
	}
	return pending
}

// CertificateRequests lists the garden's requests for this seed's client certificate.
func CertificateRequests(
	ctx context.Context, garden *cluster.Cluster, seedName string,
) ([]certificatesv1.CertificateSigningRequest, error) {
	var list certificatesv1.CertificateSigningRequestList
	if err := garden.List(ctx, &list, client.MatchingFields{"spec.signerName": certificatesv1.KubeAPIServerClientSignerName}); err != nil {
		return nil, fmt.Errorf("listing CertificateSigningRequests in the garden cluster: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(request certificatesv1.CertificateSigningRequest) bool {
		parsed, err := utils.DecodeCertificateRequest(request.Spec.Request)
		return err != nil || parsed.Subject.CommonName != v1beta1constants.SeedUserNamePrefix+seedName
	}), nil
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
