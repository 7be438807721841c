package node

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// environment returns a container's variables. Of two with one name the later counts.
func (w *worker) environment(ctx context.Context, container *corev1.Container) ([]string, error) {
	var variables []string
	for _, source := range container.EnvFrom {
		var (
			data files
			err  error
		)
		if ref := source.SecretRef; ref != nil {
			data, err = w.read(ctx, &corev1.Secret{}, ref.Name, ref.Optional)
		} else if ref := source.ConfigMapRef; ref != nil {
			data, err = w.read(ctx, &corev1.ConfigMap{}, ref.Name, ref.Optional)
		}
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			variables = append(variables, source.Prefix+key+"="+string(value))
		}
	}
	for _, variable := range container.Env {
		value, err := w.value(ctx, variable)
		if err != nil {
			return nil, err
		}
		variables = append(variables, variable.Name+"="+value)
	}
	return variables, nil
}

func (w *worker) value(ctx context.Context, variable corev1.EnvVar) (string, error) {
	readKey := func(object client.Object, name, key string, optional *bool) (string, error) {
		data, err := w.readItems(ctx, object, name, optional, []corev1.KeyToPath{{Key: key, Path: key}})
		return string(data[key]), err
	}
	switch source := variable.ValueFrom; {
	case source == nil:
		return variable.Value, nil
	case source.SecretKeyRef != nil:
		return readKey(&corev1.Secret{}, source.SecretKeyRef.Name, source.SecretKeyRef.Key, source.SecretKeyRef.Optional)
	case source.ConfigMapKeyRef != nil:
		return readKey(&corev1.ConfigMap{}, source.ConfigMapKeyRef.Name, source.ConfigMapKeyRef.Key, source.ConfigMapKeyRef.Optional)
	default:
		return w.field(source.FieldRef), nil
	}
}

// field returns a field of the downward API. Labels, annotations and resources are empty.
func (w *worker) field(ref *corev1.ObjectFieldSelector) string {
	if ref == nil {
		return ""
	}
	return map[string]string{
		"metadata.name": w.pod.Name, "metadata.namespace": w.pod.Namespace, "metadata.uid": string(w.pod.UID),
		"spec.nodeName": nodeName, "spec.serviceAccountName": w.pod.Spec.ServiceAccountName,
		"status.hostIP": nodeIP, "status.podIP": podIP,
	}[ref.FieldPath]
}
