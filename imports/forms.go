package imports

import (
	"encoding/base64"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
)

// convertOldFields rewrites what Gardener has renamed or dropped since the format of 2022.
func (l *loader) convertOldFields(holder map[string]any, path *field.Path) {
	const spec = "componentConfiguration.seedConfig.spec"
	for _, dropped := range []struct{ owner, key string }{
		{"deploymentConfiguration", "vpa"},
		{"componentConfiguration.gardenClientConnection", "gardenClusterCACert"},
		{spec, "secretRef"},
	} {
		owner := decode.MapAt(holder, strings.Split(dropped.owner, ".")...)
		if _, present := owner[dropped.key]; present {
			delete(owner, dropped.key)
			l.warn("%s is ignored: Gardener no longer has this field", path.Child(dropped.owner, dropped.key))
		}
	}
	for _, owner := range []string{spec + ".backup", spec + ".dns.provider"} {
		l.convertSecretRef(decode.MapAt(holder, strings.Split(owner, ".")...), path.Child(owner))
	}
}

func (l *loader) convertSecretRef(owner map[string]any, ownerPath *field.Path) {
	old, present := owner["secretRef"]
	if !present {
		return
	}
	delete(owner, "secretRef")
	path := ownerPath.Child("secretRef")
	secret, findings := decode.As[struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	}](old, path)
	l.faults = append(l.faults, findings.Faults()...)

	converted := map[string]any{"apiVersion": "v1", "kind": "Secret", "name": secret.Name, "namespace": secret.Namespace}
	switch current := owner["credentialsRef"]; {
	case secret.Name == "" && secret.Namespace == "", reflect.DeepEqual(current, converted):
		l.warn("%s is ignored: Gardener now reads credentialsRef", path)
	case current == nil:
		owner["credentialsRef"] = converted
		l.warn("%s is converted: Gardener now calls it credentialsRef", path)
	default:
		l.faults = append(l.faults, decode.Fault(path, "contradicts credentialsRef, which replaces it: keep only that one"))
	}
}

// flattenDocuments turns each Document that is given as an object into text.
func (l *loader) flattenDocuments(file map[string]any) {
	for key, declared := range decode.Fields(reflect.TypeFor[Imports]()) {
		if declared.Type != reflect.TypeFor[Document]() {
			continue
		}
		// Encoding would change such text before validation sees it.
		if faults := decode.UnsafeText(file[key], field.NewPath(key)); len(faults) > 0 {
			l.faults, file[key] = append(l.faults, faults...), nil
		}
		components, _ := decode.MapAt(file, key)["components"].([]any)
		for _, component := range components {
			if component, ok := component.(map[string]any); ok {
				flatten(component, "imageVectorOverwrite")
			}
		}
		flatten(file, key)
	}
}

func flatten(holder map[string]any, key string) {
	object, ok := holder[key].(map[string]any)
	if !ok {
		return
	}
	if len(object) == 0 {
		delete(holder, key)
	} else if text, err := yaml.Marshal(object); err == nil { // else it stays a map, and is reported as one
		holder[key] = string(text)
	}
}

// flattenSecretData moves the keys under stringData up, in base64.
func (l *loader) flattenSecretData(file map[string]any, key string) {
	data, path := decode.MapAt(file, key), field.NewPath(key, "stringData")
	plain, findings := decode.As[map[string]string](data["stringData"], path)
	l.faults = append(l.faults, findings.Faults()...)
	delete(data, "stringData")
	for name, value := range data {
		text, isText := value.(string)
		if _, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); isText && err != nil {
			l.faults = append(l.faults, decode.Fault(field.NewPath(key).Key(decode.Printable(name)), "is not valid base64: put plain text under stringData"))
			data[name] = nil
		}
	}
	for name, text := range *plain {
		if _, taken := data[name]; taken {
			l.faults = append(l.faults, decode.Fault(path.Key(decode.Printable(name)), "is also given in base64: keep one of the two"))
		}
		data[name] = base64.StdEncoding.EncodeToString([]byte(text))
	}
}
