package decode

import (
	"reflect"
	"strconv"
)

// Loosen gives each scalar the type that T has in its place, where Helm would take either: a template prints 2 and "2"
// alike. A scalar that would not come out as it was written, such as 1.30, stays for Conform to report.
// It changes maps and lists in place.
func Loosen[T any](value any) { loosen(value, reflect.TypeFor[T]()) }

func loosen(value any, t reflect.Type) any {
	if t = indirect(t); decodesItself(t) {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if t.Kind() == reflect.Map {
				value[key] = loosen(item, t.Elem())
			} else if t.Kind() == reflect.Struct && hasField(t, key) {
				value[key] = loosen(item, Fields(t)[key].Type)
			}
		}
	case []any:
		for i := 0; i < len(value) && t.Kind() == reflect.Slice; i++ {
			value[i] = loosen(value[i], t.Elem())
		}
	case string:
		return fromText(value, t)
	default:
		if t.Kind() == reflect.String {
			return asText(value)
		}
	}
	return value
}

func fromText(text string, t reflect.Type) any {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool && (text == "true" || text == "false"):
		return text == "true"
	case zero.CanInt(), zero.CanUint(), zero.CanFloat():
		if number, err := strconv.ParseFloat(text, 64); err == nil && asText(number) == text {
			return number
		}
	}
	return text
}

func asText(scalar any) any {
	switch scalar := scalar.(type) {
	case bool:
		return strconv.FormatBool(scalar)
	case int64:
		return strconv.FormatInt(scalar, 10)
	case float64:
		return strconv.FormatFloat(scalar, 'f', -1, 64)
	}
	return scalar
}
