package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

const installScript = "hack/install-tools.sh"

// Checkout returns the root of the project's work tree, which holds the working directory.
var Checkout = sync.OnceValues(func() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, installScript)); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the sandbox must be started inside the project's work tree")
})

var tools sync.Map

// Tool returns the path of a program that hack/install-tools.sh pins. The first use on a machine builds it.
func Tool(name string) (string, error) {
	install, _ := tools.LoadOrStore(name, sync.OnceValues(func() (string, error) {
		root, err := Checkout()
		if err != nil {
			return "", err
		}
		cmd := exec.Command(filepath.Join(root, installScript), name)
		cmd.Stderr = os.Stderr
		path, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("%s %s: %w", installScript, name, err)
		}
		return strings.TrimSpace(string(path)), nil
	}))
	return install.(func() (string, error))()
}

// GardenerSource returns the directory of the Gardener module that the project requires.
var GardenerSource = sync.OnceValues(func() (string, error) {
	root, err := Checkout()
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/gardener/gardener")
	cmd.Dir, cmd.Stderr = root, &stderr
	dir, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("finding the Gardener module: %w: %s", err, &stderr)
	}
	return strings.TrimSpace(string(dir)), nil
})
