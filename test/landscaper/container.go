package landscaper

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/gardener/landscaper/apis/deployer/container"
)

// LayOut writes the files that the container deployer gives a deploy item's pod, below root instead of /. It returns the
// pod's environment. Anyone may read the files, and write in the exports' folder.
func (item DeployItem) LayOut(root string) ([]string, error) {
	files := map[string]any{container.ImportsPath: item.Configuration.ImportValues, container.TargetPath: item.Target}
	var errs []error
	for path, content := range files {
		data, err := json.Marshal(content)
		path = filepath.Join(root, path)
		errs = append(errs, err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o444))
	}
	exports := filepath.Join(root, filepath.Dir(container.ExportsPath))
	errs = append(errs, os.MkdirAll(exports, 0o755), os.Chmod(exports, 0o777))

	environment := []string{container.OperationName + "=" + string(container.OperationReconcile)}
	for name, path := range map[string]string{
		container.ImportsPathName:             container.ImportsPath,
		container.ComponentDescriptorPathName: container.ComponentDescriptorPath,
		container.TargetPathName:              container.TargetPath,
		container.ExportsPathName:             container.ExportsPath,
		container.ContentPathName:             container.ContentPath,
		container.StatePathName:               container.StatePath,
	} {
		environment = append(environment, name+"="+filepath.Join(root, path))
	}
	return environment, errors.Join(errs...)
}
