package kubeconfig

import (
	"io"
	"strings"

	lsv1alpha1 "github.com/gardener/landscaper/apis/core/v1alpha1"
	"github.com/gardener/landscaper/apis/core/v1alpha1/targettypes"
	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
)

// Resolved is the deploy item's own Target, whose Secret Landscaper has read for us.
type Resolved struct {
	Target *lsv1alpha1.Target `json:"target"`
	// Content is the Target's configuration, as YAML or JSON.
	Content string `json:"content"`
}

// ReadResolved reads the file at TARGET_PATH. It returns nil if the deploy item has no Target.
func ReadResolved(r io.Reader) (*Resolved, error) {
	value, err := decode.Parse(r, decode.MaxSize)
	if value == nil || err != nil {
		return nil, err
	}
	resolved, findings := decode.As[Resolved](value, nil)
	if err := decode.Invalid("resolved Target", findings.Mismatched); err != nil {
		return nil, err
	}
	return resolved, nil
}

// FromTarget returns the cluster that a Target describes. resolved may be nil, or belong to another Target.
func FromTarget(target *lsv1alpha1.Target, resolved *Resolved) (*rest.Config, error) {
	content, err := contentOf(target, resolved)
	if err != nil {
		return nil, err
	}
	value, err := decode.Parse(strings.NewReader(content), decode.MaxSize)
	if text, isText := value.(string); isText { // An inline configuration may itself be a string.
		value, err = decode.Parse(strings.NewReader(text), decode.MaxSize)
	}
	if err != nil {
		return nil, err
	}

	wrapper, _ := value.(map[string]any)
	for _, form := range []string{"oidcConfig", "selfConfig"} {
		if wrapper[form] != nil {
			return nil, unsupported(form)
		}
	}
	inner, wrapped := wrapper[targettypes.DefaultKubeconfigKey]
	switch text, isText := inner.(string); {
	case !wrapped:
		return fromUntrusted(value)
	case isText:
		return Parse([]byte(text))
	case decode.MapAt(wrapper, targettypes.DefaultKubeconfigKey)["secretRef"] != nil:
		return nil, unsupported("kubeconfig.secretRef")
	}
	return fromUntrusted(inner)
}

func contentOf(target *lsv1alpha1.Target, resolved *Resolved) (string, error) {
	switch spec := target.Spec; {
	case spec.Type != "" && spec.Type != targettypes.KubernetesClusterTargetType:
		return "", failure.Invalid.New("the Target's spec.type must be %s", targettypes.KubernetesClusterTargetType)
	case spec.SecretRef != nil && spec.Configuration != nil:
		return "", failure.Invalid.New("the Target has both spec.config and spec.secretRef").WithRemedy("Keep one of the two.")
	case spec.Configuration != nil:
		return string(spec.Configuration.RawMessage), nil
	case resolved.is(target):
		return resolved.Content, nil
	case spec.SecretRef != nil:
		return "", failure.Invalid.New("the Target's spec.secretRef is not resolved: " +
			"Landscaper resolves only the deploy item's own Target").
			WithRemedy("Put the kubeconfig into spec.config, or import its Secret as data.")
	}
	return "", failure.Invalid.New("the Target has no kubeconfig").WithRemedy("Set spec.config.kubeconfig.")
}

func (r *Resolved) is(target *lsv1alpha1.Target) bool {
	return r != nil && r.Target != nil && target.Name != "" && r.Target.Name == target.Name && r.Target.Namespace == target.Namespace
}

func unsupported(form string) error {
	return failure.Invalid.New("the Target uses %s, which needs access to Landscaper's own cluster that a job does not have", form).
		WithRemedy("Give the Target a kubeconfig, in spec.config.kubeconfig or through spec.secretRef.")
}
