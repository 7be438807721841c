package chart

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gardener/gardener/pkg/chartrenderer"
	"github.com/gardener/gardener/pkg/utils/validation/kubernetesversion"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apimachinery/pkg/version"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
)

// Render returns the chart's objects in Helm's order of installation, its crds folder first. An empty
// kubernetesVersion stands for the newest that Gardener supports. As wherever Gardener renders a chart, hooks are left
// out, and lookup and .Capabilities.APIVersions find nothing.
func (c *Chart) Render(release, namespace, kubernetesVersion string, values map[string]any) ([]*unstructured.Unstructured, error) {
	if kubernetesVersion == "" {
		kubernetesVersion = kubernetesversion.SupportedVersions[len(kubernetesversion.SupportedVersions)-1] + ".0"
	}
	kube, err := common.ParseKubeVersion(kubernetesVersion)
	if err != nil {
		return nil, fmt.Errorf("reading the Kubernetes version: %w", err)
	}
	if wanted := c.content.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, kube.String()) {
		return nil, failure.Invalid.New("chart %s needs Kubernetes %s, not %s", c.Source, wanted, kube.Version)
	}

	objects, err := c.definitions(values)
	if err != nil {
		return nil, failure.Invalid.New("cannot read the crds folder of chart %s: %w", c.Source, err)
	}
	renderer := chartrenderer.NewWithServerVersion(&version.Info{GitVersion: kube.Version, Major: kube.Major, Minor: kube.Minor})
	rendered, err := renderer.RenderArchive(c.archive, release, namespace, values)
	if err != nil {
		return nil, failure.Invalid.New("cannot render chart %s: %s", c.Source, withoutValues(err, values))
	}
	for _, manifest := range rendered.Manifests {
		decoded, err := decodeObjects([]byte(manifest.Content))
		if err != nil {
			return nil, failure.Invalid.New("cannot render chart %s: %s: %s", c.Source, manifest.Name, withoutValues(err, values))
		}
		objects = append(objects, decoded...)
	}
	return objects, nil
}

// definitions returns the objects in the crds folders of the chart and of the dependencies that values enable.
func (c *Chart) definitions(values map[string]any) ([]*unstructured.Unstructured, error) {
	if len(c.content.CRDObjects()) == 0 {
		return nil, nil
	}
	enabled, err := loader.LoadArchive(bytes.NewReader(c.archive)) // Choosing dependencies changes a chart, so take a copy.
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(enabled, values); err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, definition := range enabled.CRDObjects() {
		decoded, err := decodeObjects(definition.File.Data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", definition.Filename, err)
		}
		objects = append(objects, decoded...)
	}
	return objects, nil
}

// decodeObjects skips empty documents and opens lists.
func decodeObjects(manifests []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	add := func(item runtime.Object) error {
		object := item.(*unstructured.Unstructured)
		if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
			return errors.New("an object lacks its apiVersion, kind or metadata.name")
		}
		objects = append(objects, object)
		return nil
	}
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(manifests))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		object := &unstructured.Unstructured{}
		switch object.Object, err = decodeYAML(string(document)); {
		case err != nil, len(object.Object) == 0:
		case strings.HasSuffix(object.GetKind(), "List") && object.IsList():
			err = object.EachListItem(add)
		default:
			err = add(object)
		}
		if err != nil {
			return nil, err
		}
	}
}

// withoutValues is err's message without the values that it quotes, since any of them may be a credential.
func withoutValues(err error, values map[string]any) string {
	const shortestCredential = 6
	message := strings.TrimSpace(err.Error())
	rewriteText(values, func(text string) any {
		if len(text) >= shortestCredential {
			quoted := strconv.Quote(text)
			// The schema validator quotes as Go does, but with single quotes.
			single := "'" + strings.NewReplacer(`\"`, `"`, `'`, `\'`).Replace(quoted[1:len(quoted)-1]) + "'"
			message = strings.NewReplacer(quoted, "the value", single, "the value").Replace(message)
		}
		return text
	}, func(key string) string { return key })
	return message
}
