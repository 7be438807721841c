package standin

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Reasons for which a container waits.
const (
	containerCreating = "ContainerCreating"
	configError       = "CreateContainerConfigError"
)

// mounts is what the first container of a pod finds when it starts.
type mounts struct {
	// files are those of its ConfigMap and Secret volumes, by path.
	files map[string][]byte
	// token is its ServiceAccount's.
	token string
}

// mount reads what the pod refers to, and says what keeps it from starting, if anything.
func (w *worker) mount(ctx context.Context) (mounts, *corev1.ContainerStateWaiting) {
	m, container := mounts{files: map[string][]byte{}}, w.pod.Spec.Containers[0]
	for _, volume := range w.pod.Spec.Volumes {
		var (
			data map[string][]byte
			err  error
		)
		switch {
		case volume.ConfigMap != nil:
			data, err = w.read(ctx, &corev1.ConfigMap{}, volume.ConfigMap.Name, volume.ConfigMap.Optional)
		case volume.Secret != nil:
			data, err = w.read(ctx, &corev1.Secret{}, volume.Secret.SecretName, volume.Secret.Optional)
		case volume.Projected != nil && m.token == "":
			m.token, err = w.requestToken(ctx)
		}
		if err != nil {
			message := fmt.Sprintf("MountVolume.SetUp failed for volume %q : %v", volume.Name, err)
			return m, &corev1.ContainerStateWaiting{Reason: containerCreating, Message: message}
		}
		for _, mount := range container.VolumeMounts {
			for key, content := range data {
				if mount.Name == volume.Name {
					m.files[path.Join(mount.MountPath, key)] = content
				}
			}
		}
	}
	for _, variable := range container.Env {
		if err := w.resolve(ctx, ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})); err != nil {
			return m, &corev1.ContainerStateWaiting{Reason: configError, Message: err.Error()}
		}
	}
	return m, nil
}

func (w *worker) resolve(ctx context.Context, source corev1.EnvVarSource) error {
	find := func(object client.Object, name, key string, optional *bool) error {
		data, err := w.read(ctx, object, name, optional)
		if _, found := data[key]; err == nil && !found && !ptr.Deref(optional, false) {
			return fmt.Errorf("couldn't find key %s in %s/%s", key, w.pod.Namespace, name)
		}
		return err
	}
	if ref := source.SecretKeyRef; ref != nil {
		return find(&corev1.Secret{}, ref.Name, ref.Key, ref.Optional)
	}
	if ref := source.ConfigMapKeyRef; ref != nil {
		return find(&corev1.ConfigMap{}, ref.Name, ref.Key, ref.Optional)
	}
	return nil
}

// read returns the data of a ConfigMap or a Secret in the pod's namespace.
func (w *worker) read(ctx context.Context, object client.Object, name string, optional *bool) (map[string][]byte, error) {
	err := w.cluster.Client.Get(ctx, client.ObjectKey{Namespace: w.pod.Namespace, Name: name}, object)
	if apierrors.IsNotFound(err) && ptr.Deref(optional, false) {
		err = nil
	}
	if secret, ok := object.(*corev1.Secret); ok {
		return secret.Data, err
	}
	data := map[string][]byte{}
	for key, text := range object.(*corev1.ConfigMap).Data {
		data[key] = []byte(text)
	}
	return data, err
}

func (w *worker) requestToken(ctx context.Context) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: w.pod.Namespace, Name: w.pod.Spec.ServiceAccountName}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(30 * 24 * 3600))}}
	err := w.cluster.Client.SubResource("token").Create(ctx, account, request)
	return request.Status.Token, err
}

var configDecoder = func() runtime.Decoder {
	scheme := runtime.NewScheme()
	utilruntime.Must(gardenletconfigv1alpha1.AddToScheme(scheme))
	return serializer.NewCodecFactory(scheme).UniversalDecoder()
}()

// gardenletConfig decodes the file that the --config flag names, with Gardener's defaults.
func (m mounts) gardenletConfig(pod *corev1.Pod) (*gardenletconfigv1alpha1.GardenletConfiguration, error) {
	for _, arg := range pod.Spec.Containers[0].Args {
		name, ok := strings.CutPrefix(arg, "--config=")
		if !ok {
			continue
		}
		data, ok := m.files[name]
		if !ok {
			return nil, fmt.Errorf("error reading config file: %s does not exist", name)
		}
		config := &gardenletconfigv1alpha1.GardenletConfiguration{}
		if err := runtime.DecodeInto(configDecoder, data, config); err != nil {
			return nil, fmt.Errorf("error decoding config: %w", err)
		}
		return config, nil
	}
	return nil, errors.New("missing config file")
}

func imageTag(image string) string {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(path.Base(image), ":")
	return tag
}
