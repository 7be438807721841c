package landscaper

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/gardener/landscaper/apis/core"
	lsv1alpha1 "github.com/gardener/landscaper/apis/core/v1alpha1"
	"github.com/gardener/landscaper/apis/core/validation"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

// Blueprint is a blueprint that landscaper/apis accepts.
type Blueprint struct {
	lsv1alpha1.Blueprint
	internal core.Blueprint
	files    map[string][]byte
}

func readBlueprint(files map[string][]byte) (*Blueprint, error) {
	b := &Blueprint{files: files}
	if err := yaml.UnmarshalStrict(files[lsv1alpha1.BlueprintFileName], &b.Blueprint); err != nil {
		return nil, err
	}
	if err := lsv1alpha1.Convert_v1alpha1_Blueprint_To_core_Blueprint(&b.Blueprint, &b.internal, nil); err != nil {
		return nil, err
	}
	return b, validation.ValidateBlueprint(&b.internal).ToAggregate()
}

// judgeImports is stricter than Landscaper, which ignores an import that the blueprint does not define.
func (b *Blueprint) judgeImports(imports Values) error {
	var errs []error
	for name := range imports {
		if !slices.ContainsFunc(b.Imports, func(d lsv1alpha1.ImportDefinition) bool { return d.Name == name }) {
			errs = append(errs, fmt.Errorf("the blueprint has no import %s", name))
		}
	}
	for _, definition := range b.Imports {
		if value, ok := imports[definition.Name]; ok {
			errs = append(errs, judge(definition.FieldValueDefinition, value))
		} else if definition.Required == nil || *definition.Required {
			errs = append(errs, fmt.Errorf("the import %s is required", definition.Name))
		}
	}
	return errors.Join(errs...)
}

func (b *Blueprint) judgeExports(exports Values) error {
	var errs []error
	for _, definition := range b.Exports {
		errs = append(errs, judge(definition.FieldValueDefinition, exports[definition.Name]))
	}
	if len(exports) != len(b.Exports) {
		errs = append(errs, fmt.Errorf("the blueprint defines %d exports, and its template makes %d", len(b.Exports), len(exports)))
	}
	return errors.Join(errs...)
}

func judge(definition lsv1alpha1.FieldValueDefinition, value any) error {
	if definition.Schema == nil {
		return nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(definition.Schema.RawMessage))
	if err != nil {
		return err
	}
	compiler, location := jsonschema.NewCompiler(), "blueprint:///"+definition.Name
	compiler.DefaultDraft(jsonschema.Draft7)
	if err := compiler.AddResource(location, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(location)
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

// execute runs Go templates, and decodes what they print into result.
func (b *Blueprint) execute(executions []lsv1alpha1.TemplateExecutor, input Values, result any) error {
	functions := sprig.TxtFuncMap()
	delete(functions, "env")
	delete(functions, "expandenv")
	for _, execution := range executions {
		source, found := b.files[strings.TrimPrefix(execution.File, "/")]
		if !found {
			return fmt.Errorf("the blueprint has no file %s", execution.File)
		}
		parsed, err := template.New(execution.File).Funcs(functions).Option("missingkey=zero").Parse(string(source))
		if err != nil {
			return err
		}
		var plain Values
		var output bytes.Buffer
		if err := errors.Join(convert(input, &plain), parsed.Execute(&output, plain)); err != nil {
			return err
		}
		if bytes.Contains(output.Bytes(), []byte("<no value>")) {
			return fmt.Errorf("%s printed <no value>", execution.File)
		}
		if err := yaml.UnmarshalStrict(output.Bytes(), result); err != nil {
			return fmt.Errorf("the output of %s: %w", execution.File, err)
		}
	}
	return nil
}
