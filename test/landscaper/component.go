package landscaper

import (
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"
)

// Component is what the ocm program would make of this project's component constructor.
type Component struct {
	// Descriptor has the schema v2.
	Descriptor Values
	// folders holds the input of each local resource.
	folders map[string]string
}

// ReadComponent reads the constructor of a checkout, with values for its variables.
func ReadComponent(checkout string, variables map[string]string) (*Component, error) {
	folder := filepath.Join(checkout, "component-descriptor")
	data, err := os.ReadFile(filepath.Join(folder, "component-constructor.yaml"))
	if err != nil {
		return nil, err
	}
	text := os.Expand(string(data), func(name string) string {
		if variables[name] == "" {
			err = fmt.Errorf("the constructor needs the variable %s", name)
		}
		return variables[name]
	})
	if err != nil {
		return nil, err
	}
	var constructor struct {
		Components [1]struct {
			Name, Version string
			Provider      struct{ Name string }
			Resources     []Values
		}
	}
	if err := yaml.UnmarshalStrict([]byte(text), &constructor); err != nil {
		return nil, err
	}

	source := constructor.Components[0]
	component := &Component{folders: map[string]string{}}
	for _, resource := range source.Resources {
		if input, ok := resource["input"].(Values); ok {
			component.folders[fmt.Sprint(resource["name"])] = filepath.Join(folder, fmt.Sprint(input["path"]))
			delete(resource, "input")
			resource["version"], resource["relation"] = source.Version, "local"
			resource["access"] = Values{"type": "localBlob", "localReference": resource["name"], "mediaType": input["mediaType"]}
		}
	}
	component.Descriptor = Values{"meta": Values{"schemaVersion": "v2"}, "component": Values{
		"name": source.Name, "version": source.Version, "provider": source.Provider.Name, "resources": source.Resources,
		"repositoryContexts": []any{}, "sources": []any{}, "componentReferences": []any{},
	}}
	return component, nil
}

// Blueprint reads the blueprint in a resource.
func (c *Component) Blueprint(resource string) (*Blueprint, error) {
	folder, ok := c.folders[resource]
	if !ok {
		return nil, fmt.Errorf("the component has no blueprint %s", resource)
	}
	return readBlueprint(folder)
}
