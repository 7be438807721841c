package sandbox

import (
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/pki"
)

var (
	//go:embed manifests/authorization.yaml
	authorizationConfig string
	//go:embed manifests/admission-controller.yaml
	admissionControllerConfig string
	//go:embed manifests/seed-restriction.yaml
	seedRestriction string
)

const authorizationFlag = "--authorization-config=authorization.yaml"

// admissionController is gardener-admission-controller, as the garden's seed authorizer and seed restriction.
type admissionController struct {
	ca                   *pki.CA
	webhooks, healthPort string
}

// prepareAdmissionController writes its files and those that name it to the garden's API server, which has to start first.
func (l *Landscape) prepareAdmissionController() (*admissionController, error) {
	ports, err := freePorts(3)
	if err != nil {
		return nil, err
	}
	a := &admissionController{ca: pki.NewCA("admission-controller"), webhooks: "https://127.0.0.1:" + ports[0] + "/webhooks", healthPort: ports[1]}
	dir, serving := filepath.Join(l.Processes.Dir, "garden"), a.ca.Server()
	return a, errors.Join(
		writeFiles(filepath.Join(dir, "admission-controller"), map[string][]byte{"tls.crt": serving.Cert, "tls.key": serving.Key}),
		writeFiles(dir, map[string][]byte{
			"admission-controller.yaml":  fmt.Appendf(nil, admissionControllerConfig, ports[0], ports[1], ports[2]),
			"authorization.yaml":         fmt.Appendf(nil, authorizationConfig, filepath.Join(dir, "seed-authorizer.kubeconfig")),
			"seed-authorizer.kubeconfig": []byte(Access{Server: a.webhooks + "/auth/seed", CA: a.ca.Cert}.Kubeconfig()),
		}))
}

func (a *admissionController) start(ctx context.Context, g *Garden) error {
	server, err := g.processes.Serve(g.dir, "gardener-admission-controller", "--config=admission-controller.yaml")
	if err != nil {
		return err
	}
	if err := server.Await(ctx, answers(http.DefaultClient, "http://127.0.0.1:"+a.healthPort+"/readyz")); err != nil {
		return err
	}
	return g.ApplyYAML(ctx, fmt.Sprintf(seedRestriction, a.webhooks+"/admission/seedrestriction", base64.StdEncoding.EncodeToString(a.ca.Cert)))
}
