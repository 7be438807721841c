package gardenlet_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/sirupsen/logrus"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/pkg/gardenlet"
)

const seed = `
apiVersion: gardenlet.gardener.landscaper.gardener.cloud/v1alpha1
kind: Imports
deploymentConfiguration:
  image: {repository: registry.example.com/gardenlet, tag: v1.155.2}
componentConfiguration:
  seedConfig:
    metadata: {name: eu-1}
    spec:
      provider: {type: local, region: local}
      networks: {pods: 10.241.0.0/16, services: 10.0.0.0/24}
      ingress: {domain: ingress.eu-1.example.com, controller: {kind: nginx}}
      dns:
        provider: {type: local, credentialsRef: &dns {apiVersion: v1, kind: Secret, namespace: garden, name: dns}}
        internal: {type: local, domain: internal.example.com, credentialsRef: *dns}
`

// A job renders with no cluster, and says which one it lacks when it needs one.
func Example() {
	in, _, err := imports.Load(strings.NewReader(seed))
	if err != nil {
		log.Fatal(err)
	}
	job, err := gardenlet.New(gardenlet.Options{Imports: in})
	if err != nil {
		log.Fatal(err)
	}

	manifests, err := job.Render(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, manifest := range manifests {
		if manifest.GetKind() == "Deployment" {
			fmt.Println("Deployment", manifest.GetNamespace(), manifest.GetName())
		}
	}

	_, err = job.Reconcile(context.Background())
	fmt.Println(gardenlet.ExitCode(err), err)
	// Output:
	// Deployment garden gardenlet
	// 2 gardenCluster: there is no kubeconfig for the garden cluster
	// seedCluster: there is no kubeconfig for the seed cluster
}

func ExampleJob_Reconcile() {
	in, _, err := imports.Load(strings.NewReader(seed))
	if err != nil {
		log.Fatal(err)
	}
	options := gardenlet.Options{Imports: in, Log: logrus.New()}
	if options.Garden, err = clientcmd.BuildConfigFromFlags("", "garden.kubeconfig"); err != nil {
		log.Fatal(err)
	}
	if options.Seed, err = clientcmd.BuildConfigFromFlags("", "seed.kubeconfig"); err != nil {
		log.Fatal(err)
	}
	job, err := gardenlet.New(options)
	if err != nil {
		log.Fatal(err)
	}

	exports, err := job.Reconcile(context.Background())
	if err != nil {
		fmt.Fprintln(os.Stderr, err, gardenlet.Remedy(err))
		os.Exit(gardenlet.ExitCode(err))
	}
	fmt.Println(exports.SeedName, "is", exports.State)
}
