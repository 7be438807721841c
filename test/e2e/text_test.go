package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

var (
	awkwardFragments = []string{
		"word", "no", "null", "~", "1e3", "007", "1:30", "2026-01-01", `"`, `'`, `\`, `\n`, "{{ .Values }}", "%s", "a: b", "- a", " #", "*a", "&a", "!a",
		"|", ">", "<<", "=", "[", "{", ",", " ", "\t", "\n", "\n\n", "\r", "\r\n", "\n---\n", "\n  indented", "\x00", "\x1b", "é", "e\u0301", "日本", "🌱",
		"\u00a0", "\u2028", "\u2029", "\u200b", "\ufeff", "\ufffd", "\U000f0085", strings.Repeat("long text ", 12),
	}
	refusedFragments = []string{"\u0085", "\x7f", "\u0080", "\ufffe", "\uffff"}
)

func awkwardText(random *rand.Rand) (text string) {
	for range 1 + random.IntN(4) {
		text += awkwardFragments[random.IntN(len(awkwardFragments))]
	}
	return text
}

// reconcileWithTexts reconciles imports that have the texts in every place that takes any text. The file is JSON, and the
// texts go in last, since the test's own YAML library would change some.
func reconcileWithTexts(s *seed, chart string, texts, chartTexts map[string]string) result {
	var variables []sandbox.Document
	for name, text := range texts {
		variables = append(variables, sandbox.Document{"name": name, "value": text})
	}
	imports := s.imports.Clone().Set("deploymentConfiguration.replicaCount", 1)
	deployment := imports.Get("deploymentConfiguration").(map[string]any)
	deployment["env"], deployment["podAnnotations"] = variables, texts
	imports.Get("componentConfiguration.seedConfig.metadata").(map[string]any)["annotations"] = texts
	imports["imageVectorOverwrite"] = sandbox.Document{"images": []sandbox.Document{{"name": "a", "ref": "b:v1", "labels": texts}}}
	imports["managedResources"] = []sandbox.Document{
		{"name": "charted", "chart": chart, "values": sandbox.Document{"texts": chartTexts}},
		{"name": "plain", "manifests": []sandbox.Document{{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": sandbox.Document{"namespace": "default", "name": "plain"}, "data": texts,
		}}},
	}
	file, err := json.Marshal(imports)
	must(s.t, err)
	return s.run("reconcile", "--imports", tempFile(s.t, "imports.json", string(file)))
}

func TestAnyTextArrivesUnchangedOrIsRefusedByPath(t *testing.T) {
	t.Parallel()
	s, random := newSeed(t).withNamespaces("garden"), rand.New(rand.NewPCG(randomSeed, 0))
	s.RunResourceManager()
	chart := chartWith(t, "data:{{ toYaml .Values.texts | nindent 2 }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: default, name: charted}\n")

	for _, fragment := range refusedFragments {
		texts := map[string]string{"T": awkwardText(random) + fragment}
		reconcileWithTexts(s, chart, texts, texts).wantExit(2).wantNoWrites().wantStderr(
			"deploymentConfiguration.env[0].value: has", "deploymentConfiguration.podAnnotations.T: has", "seedConfig.metadata.annotations.T: has",
			"imageVectorOverwrite.images[0].labels.T: has", "managedResources[0].values.texts.T: has", "managedResources[1].manifests[0].data.T: has")
	}
	for _, text := range []string{"a <no value>", "a\u2028b", "a\u2029b"} {
		reconcileWithTexts(s, chart, map[string]string{"T": text}, map[string]string{"T": text}).wantExit(2).wantNoWrites().
			wantStderr("managedResources[0].values.texts.T: has the")
	}

	texts, chartTexts := map[string]string{}, map[string]string{}
	for i := range 300 {
		name := fmt.Sprint("T", i)
		if texts[name] = awkwardText(random); !strings.ContainsAny(texts[name], "\u2028\u2029") {
			chartTexts[name] = texts[name]
		}
	}
	reconcileWithTexts(s, chart, texts, chartTexts).wantExit(0)

	pod, variables := s.deployment().Spec.Template, map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		variables[variable.Name] = variable.Value
	}
	volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == "gardenlet-imagevector-overwrite" })]
	var overwrite struct {
		Images []struct{ Labels map[string]string }
	}
	must(t, yaml.Unmarshal([]byte(get[corev1.ConfigMap](t, s.Cluster, "garden/"+volume.ConfigMap.Name).Data["images_overwrite.yaml"]), &overwrite))
	for place, live := range map[string]map[string]string{
		"a variable": variables, "a pod's annotation": pod.Annotations, "the Seed's annotation": s.seedObject().Annotations,
		"an overwrite":    overwrite.Images[0].Labels,
		"a manifest":      get[corev1.ConfigMap](t, s.Cluster, "default/plain").Data,
		"a chart's value": get[corev1.ConfigMap](t, s.Cluster, "default/charted").Data,
	} {
		for name, want := range texts {
			if _, sent := chartTexts[name]; live[name] != want && (sent || place != "a chart's value") {
				t.Errorf("%s %+q has arrived as %+q", place, want, live[name])
			}
		}
	}
}
