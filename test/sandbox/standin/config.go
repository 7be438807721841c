package standin

import (
	"errors"
	"fmt"
	"strings"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/node"
)

var configDecoder = func() runtime.Decoder {
	scheme := runtime.NewScheme()
	utilruntime.Must(gardenletconfigv1alpha1.AddToScheme(scheme))
	return serializer.NewCodecFactory(scheme).UniversalDecoder()
}()

// mountedConfig decodes the file that the --config flag names, with Gardener's defaults.
func mountedConfig(c *node.Container) (*gardenletconfigv1alpha1.GardenletConfiguration, error) {
	for _, arg := range c.Spec.Args {
		name, ok := strings.CutPrefix(arg, "--config=")
		if !ok {
			continue
		}
		data, ok := c.Files[name]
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
