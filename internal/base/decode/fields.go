package decode

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/texttheater/golang-levenshtein/levenshtein"
)

// Fields returns a struct's fields by their JSON names, with those of inlined structs.
func Fields(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "":
			maps.Copy(fields, Fields(indirect(field.Type)))
		case field.IsExported() && name != "-":
			fields[cmp.Or(name, field.Name)] = field
		}
	}
	return fields
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// suggest says where an unknown key of t probably belongs: it is indented wrongly, or misspelt.
func suggest(key string, t, around reflect.Type) string {
	fields := Fields(t)
	names := slices.Sorted(maps.Keys(fields))
	if match := Closest(key, names); match != "" {
		return "; did you mean " + match + "?"
	}
	var homes []string
	for _, name := range names {
		if inner := indirect(fields[name].Type); inner.Kind() == reflect.Struct && !decodesItself(inner) && hasField(inner, key) {
			homes = append(homes, name+"."+key)
		}
	}
	if len(homes) == 1 {
		return "; did you mean " + homes[0] + "?"
	}
	if around != nil && hasField(around, key) {
		return "; is it indented too far?"
	}
	return ""
}

func hasField(t reflect.Type, name string) bool {
	_, ok := Fields(t)[name]
	return ok
}

// Closest returns the name that word is most likely a misspelling of, or "".
func Closest(word string, names []string) string {
	options := levenshtein.DefaultOptionsWithSub
	letters := []rune(strings.ToLower(Printable(word)))
	best, bestDistance := "", min(len(letters)/2, 2+len(letters)/10)+1
	for _, name := range names {
		if distance := levenshtein.DistanceForStrings(letters, []rune(strings.ToLower(name)), options); distance < bestDistance {
			best, bestDistance = name, distance
		}
	}
	return best
}
