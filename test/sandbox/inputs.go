package sandbox

import (
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

// The networks of every seed cluster.
const (
	nodeNetwork    = "10.240.0.0/16"
	podNetwork     = "10.241.0.0/16"
	serviceNetwork = "10.0.0.0/24"
)

// ImageRepository is where the descriptors claim that the gardenlet's image is. Nothing is ever pulled.
const ImageRepository = "registry.example.com/gardener/gardenlet"

// Document is a YAML or JSON file as a user would write it. It is untyped so that it can be wrong in any way.
type Document map[string]any

// Set puts a value at a path such as "componentConfiguration.logLevel", and makes the maps on the way. The value is stored as
// its JSON would be read, so later paths may lead into it.
func (d Document) Set(path string, value any) Document {
	text, err := yaml.Marshal(value)
	utilruntime.Must(err)
	return d.SetYAML(path, string(text))
}

// SetYAML is Set with the value given as YAML. It panics on text that is not.
func (d Document) SetYAML(path, text string) Document {
	var value any
	utilruntime.Must(yaml.Unmarshal([]byte(text), &value))
	parent, key := d.parent(path)
	parent[key] = value
	return d
}

// Get returns the value at a path, or nil.
func (d Document) Get(path string) any {
	var value any = map[string]any(d)
	for key := range strings.SplitSeq(path, ".") {
		parent, _ := value.(map[string]any)
		value = parent[key]
	}
	return value
}

// Delete removes the value at a path.
func (d Document) Delete(path string) Document {
	if d.Get(path) != nil {
		parent, key := d.parent(path)
		delete(parent, key)
	}
	return d
}

// Clone returns a deep copy.
func (d Document) Clone() Document {
	var clone Document
	utilruntime.Must(yaml.Unmarshal([]byte(d.YAML()), &clone))
	return clone
}

// YAML returns the document's text.
func (d Document) YAML() string {
	text, err := yaml.Marshal(d)
	utilruntime.Must(err)
	return string(text)
}

func (d Document) parent(path string) (parent map[string]any, key string) {
	keys := strings.Split(path, ".")
	parent = d
	for _, key := range keys[:len(keys)-1] {
		child, ok := parent[key].(map[string]any)
		if !ok {
			child = map[string]any{}
			parent[key] = child
		}
		parent = child
	}
	return parent, keys[len(keys)-1]
}

// Target returns a Landscaper Target with the kubeconfig inline.
func Target(name string, access Access) Document {
	return Document{"apiVersion": "landscaper.gardener.cloud/v1alpha1", "kind": "Target"}.
		Set("metadata", Document{"namespace": "default", "name": name}).
		Set("spec.type", "landscaper.gardener.cloud/kubernetes-cluster").
		Set("spec.config.kubeconfig", access.Kubeconfig())
}

// SeedConfig returns a seedConfig that fits the garden and the cluster. It has no backup.
func (s *Seed) SeedConfig() Document {
	dns := Document{"apiVersion": "v1", "kind": "Secret", "namespace": "garden", "name": "dns"}
	return Document{}.
		Set("metadata.name", s.Name).
		Set("spec.provider", Document{"type": "local", "region": "local"}).
		Set("spec.dns.provider", Document{"type": "local", "credentialsRef": dns}).
		Set("spec.dns.internal", Document{"type": "local", "domain": "internal.example.com", "credentialsRef": dns}).
		Set("spec.ingress", Document{"domain": "ingress." + s.Name + ".example.com", "controller": Document{"kind": "nginx"}}).
		Set("spec.networks", Document{"nodes": nodeNetwork, "pods": podNetwork, "services": serviceNetwork})
}

// Imports returns the least that installs the seed, with Targets that lead through the proxies.
func (s *Seed) Imports() Document {
	return Document{"apiVersion": "gardenlet.gardener.landscaper.gardener.cloud/v1alpha1", "kind": "Imports"}.
		Set("gardenCluster", Target("garden", s.GardenAccess)).
		Set("seedCluster", Target("seed", s.ClusterAccess)).
		Set("componentConfiguration.seedConfig", s.SeedConfig())
}

// BackupSecret is the name of the Secret, in the garden's namespace garden, that Backup refers to.
func (s *Seed) BackupSecret() string {
	return "backup-" + s.Name
}

// Backup returns a value for the Seed's spec.backup.
func (s *Seed) Backup() Document {
	return Document{
		"provider":       "local",
		"credentialsRef": Document{"apiVersion": "v1", "kind": "Secret", "namespace": "garden", "name": s.BackupSecret()},
	}.Clone()
}

// AddBackup gives imports a backup, with the credentials "bucket-key: example".
func (s *Seed) AddBackup(imports Document) Document {
	return imports.
		Set("componentConfiguration.seedConfig.spec.backup", s.Backup()).
		Set("seedBackupCredentials.bucket-key", []byte("example"))
}

// Descriptor returns a list of component descriptors, as Landscaper writes it, that names the gardenlet of a version.
// Further resources, such as a chart, go in beside the image.
func Descriptor(version string, resources ...Document) Document {
	image := Document{
		"name": "gardenlet", "version": version, "type": "ociImage", "relation": "local",
		"access": Document{"type": "ociRegistry", "imageReference": ImageRepository + ":" + version},
	}
	meta := Document{"schemaVersion": "v2"}
	return Document{"meta": meta, "components": []Document{{
		"meta": meta,
		"component": Document{
			"name": "github.com/gardener/gardener", "version": version, "provider": "example",
			"repositoryContexts": []Document{{"type": "ociRegistry", "baseUrl": "registry.example.com"}},
			"sources":            []Document{}, "componentReferences": []Document{},
			"resources": append(resources, image),
		},
	}}}.Clone()
}
