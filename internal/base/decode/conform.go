package decode

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Findings is what Conform has to say about a value.
type Findings struct {
	// Mismatched lists the values of the wrong type.
	Mismatched field.ErrorList
	// Unknown lists the keys that name no field, with a suggestion where there is one.
	Unknown field.ErrorList
	// Warnings name the unquoted scalars that may have been meant as text, in places that take any type.
	Warnings []string
}

// Faults returns the mismatched values and the unknown keys together.
func (f Findings) Faults() field.ErrorList { return slices.Concat(f.Mismatched, f.Unknown) }

// Conform compares a parsed value with the type T, and returns it fit for Into: what is mismatched becomes null,
// and unknown keys stay. It changes maps and lists in place.
func Conform[T any](value any, path *field.Path) (any, Findings) {
	var findings Findings
	value = findings.conform(value, reflect.TypeFor[T](), nil, path)
	return value, findings
}

// As decodes as much of a parsed value as fits the type T.
func As[T any](value any, path *field.Path) (*T, Findings) {
	value, findings := Conform[T](value, path)
	result := new(T)
	if Into(value, result) != nil {
		findings.Mismatched = append(findings.Mismatched, Fault(path, "cannot be decoded"))
	}
	return result, findings
}

// conform judges value as a t. The struct around it, if any, serves to spot a key that is indented too far.
func (f *Findings) conform(value any, t, around reflect.Type, path *field.Path) any {
	t = indirect(t)
	if t.Kind() == reflect.Interface {
		return f.settle(value, path)
	}
	if guessed, ok := value.(guess); ok {
		value = guessed.value
	}
	if value == nil {
		return nil
	}
	if decodesItself(t) {
		return f.conformOpaque(value, t, path)
	}

	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	switch {
	case t.Kind() == reflect.Struct && isObject:
		f.conformStruct(object, t, around, path)
	case t.Kind() == reflect.Map && isObject:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			object[key] = f.conform(object[key], t.Elem(), nil, path.Key(Printable(key)))
		}
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return f.mismatch(path, "must be a map, not %s", describe(value))
	case t == reflect.TypeFor[[]byte]():
		return f.conformBase64(value, path)
	case t.Kind() == reflect.Slice && isList:
		for i, item := range list {
			if item == nil {
				f.mismatch(path.Index(i), "must not be empty")
			}
			list[i] = f.conform(item, t.Elem(), nil, path.Index(i))
		}
	case t.Kind() == reflect.Slice:
		return f.mismatch(path, "must be a list, not %s", describe(value))
	default:
		return f.conformScalar(value, t, path)
	}
	return value
}

func (f *Findings) conformStruct(object map[string]any, t, around reflect.Type, path *field.Path) {
	fields := Fields(t)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if known, ok := fields[key]; ok {
			object[key] = f.conform(object[key], known.Type, t, path.Child(key))
			continue
		}
		problem := "unknown field"
		if len(f.Unknown) < maxListed {
			problem += suggest(key, t, around)
		}
		f.Unknown = append(f.Unknown, Fault(path.Child(Printable(key)), "%s", problem))
		object[key] = f.settle(object[key], path.Child(Printable(key)))
	}
}

func (f *Findings) conformScalar(value any, t reflect.Type, path *field.Path) any {
	zero := reflect.Zero(t)
	whole, isWhole := value.(int64)
	number, isNumber := value.(float64)
	if isNumber && number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
		whole, isWhole = int64(number), true
	}
	switch {
	case reflect.TypeOf(value).Kind() == t.Kind() && (t.Kind() == reflect.String || t.Kind() == reflect.Bool):
		return value
	case t.Kind() == reflect.String && (isWhole || isNumber || value == true || value == false):
		return f.mismatch(path, "must be text, but is read as %s: put it in quotes", describe(value))
	case t.Kind() == reflect.String:
		return f.mismatch(path, "must be text, not %s", describe(value))
	case t.Kind() == reflect.Bool:
		return f.mismatch(path, "must be true or false, not %s", describe(value))
	case !isWhole && !isNumber:
		return f.mismatch(path, "must be a number, not %s", describe(value))
	case zero.CanFloat() && !zero.OverflowFloat(number):
		return value
	case isWhole && zero.CanInt() && !zero.OverflowInt(whole),
		isWhole && zero.CanUint() && whole >= 0 && !zero.OverflowUint(uint64(whole)):
		return whole
	case isNumber && number != math.Trunc(number):
		return f.mismatch(path, "must be a whole number")
	}
	return f.mismatch(path, "is out of range")
}

// conformBase64 accepts the line breaks of base64(1), and the spaces that YAML folds them into.
func (f *Findings) conformBase64(value any, path *field.Path) any {
	text, ok := value.(string)
	if !ok {
		return f.mismatch(path, "must be text in base64, not %s", describe(value))
	}
	text = strings.Join(strings.Fields(text), "")
	if _, err := base64.StdEncoding.DecodeString(text); err != nil {
		return f.mismatch(path, "is not valid base64")
	}
	return text
}

// conformOpaque leaves the judgement to a type that decodes itself.
func (f *Findings) conformOpaque(value any, t reflect.Type, path *field.Path) any {
	// Embedded objects have a schema elsewhere, which refuses a number for text: 0644 needs no warning there.
	value = new(Findings).settle(value, path)
	switch {
	case Into(value, reflect.New(t).Interface()) == nil:
		return value
	case t == reflect.TypeFor[metav1.Duration]():
		return f.mismatch(path, "must be a duration with its unit, such as 90s or 15m")
	case t == reflect.TypeFor[resource.Quantity]():
		return f.mismatch(path, "must be a quantity, such as 250m or 2Gi")
	}
	return f.mismatch(path, "is not a valid %s", t.Name())
}

// settle accepts the guesses in a value that may have any type, and warns of each.
func (f *Findings) settle(value any, path *field.Path) any {
	switch value := value.(type) {
	case guess:
		if len(f.Warnings) < maxListed {
			f.Warnings = append(f.Warnings,
				fmt.Sprintf("%s is read as %s, not as written: put it in quotes if it is text", path, describe(value.value)))
		}
		return value.value
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = f.settle(value[key], path.Child(Printable(key)))
		}
	case []any:
		for i, item := range value {
			value[i] = f.settle(item, path.Index(i))
		}
	}
	return value
}

// mismatch records a fault, and returns the null that takes the value's place.
func (f *Findings) mismatch(path *field.Path, format string, args ...any) any {
	f.Mismatched = append(f.Mismatched, Fault(path, format, args...))
	return nil
}

func describe(value any) string {
	switch value.(type) {
	case string:
		return "text"
	case bool:
		return "a boolean"
	case map[string]any:
		return "a map"
	case []any:
		return "a list"
	}
	return "a number"
}

func decodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}
