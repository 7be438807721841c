package apply

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// predecessors are the indexes of the managed fields that we take over: those of whoever installed the chart before
// us, and of whoever else wrote a Secret's data. All others, such as an operator's annotation, are left alone.
func predecessors(live *object.Object) []int {
	var indexes []int
	for i, entry := range live.GetManagedFields() {
		if entry.Manager == object.Manager || entry.Subresource != "" || entry.FieldsV1 == nil {
			continue
		}
		owns := func(field string) bool { return bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+field+`"`)) }
		if strings.Contains(entry.Manager, "helm") || owns("heritage") || live.Ref().GroupKind() == object.SecretKind && owns("data") {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// surplusData has a null for each key of a Secret that has to go. An apply may leave it: stringData has no manager.
func surplusData(live, desired *object.Object) map[string]any {
	nulls := map[string]any{}
	if data, _ := live.Field("data").(map[string]any); live.Ref().GroupKind() == object.SecretKind {
		for key := range data {
			if desired.Field("data", key) == nil && desired.Field("stringData", key) == nil {
				nulls[key] = nil
			}
		}
	}
	return nulls
}

func needsTakeOver(live, desired *object.Object) bool {
	return len(predecessors(live))+len(surplusData(live, desired)) > 0
}

// takeOver makes sure that, after the apply which follows, nothing is left that others set in our place.
func (a Applier) takeOver(ctx context.Context, live, desired *object.Object) error {
	if err := a.inherit(ctx, live); err != nil {
		return err
	}
	nulls := surplusData(live, desired)
	if len(nulls) == 0 {
		return nil
	}
	// The new data comes in the same write, so that the Secret is never without any.
	data, _ := desired.Field("data").(map[string]any)
	maps.Copy(nulls, data)
	_, err := a.Clusters.Set(ctx, live.Ref(), map[string]any{"metadata": map[string]any{"uid": live.GetUID()}, "data": nulls})
	return err
}

// inherit makes our predecessors' fields ours, so that an apply removes those that we do not set.
func (a Applier) inherit(ctx context.Context, live *object.Object) error {
	current := live
	return retry.RetryOnConflict(cluster.Conflicts, func() (err error) {
		if current == nil {
			if current, err = a.Clusters.Get(ctx, live.Ref()); current == nil {
				return err
			}
		}
		defer func() { current = nil }()
		if current.GetUID() != live.GetUID() {
			return fmt.Errorf("someone replaced %s after this run had planned to take it over", live.Ref())
		}
		return a.inheritFrom(ctx, current)
	})
}

func (a Applier) inheritFrom(ctx context.Context, live *object.Object) error {
	indexes := predecessors(live)
	if len(indexes) == 0 {
		return nil
	}
	// The library moves only fields of updates, one entry for each name. Helm 4 applies, and Helm 3 updates.
	live, names := live.Copy(), sets.New[string]()
	entries := slices.Clone(live.GetManagedFields())
	for _, i := range indexes {
		entries[i].Manager, entries[i].Operation = fmt.Sprint("predecessor-", i), metav1.ManagedFieldsOperationUpdate
		names.Insert(entries[i].Manager)
	}
	live.SetManagedFields(entries)
	if err := csaupgrade.UpgradeManagedFields(live.Unstructured, names, object.Manager); err != nil {
		return fmt.Errorf("taking over %s: %w", live.Ref(), err)
	}
	metadata := map[string]any{"managedFields": live.GetManagedFields(), "resourceVersion": live.GetResourceVersion()}
	_, err := a.Clusters.Set(cluster.Conditional(ctx), live.Ref(), metadata, "metadata")
	return err
}

// afterTakeOver corrects the result of a dry-run apply, in which the predecessors have kept their fields.
func (a Applier) afterTakeOver(ctx context.Context, live, applied *object.Object) *object.Object {
	if len(predecessors(applied)) == 0 {
		return applied
	}
	// The server puts the defaults back. If it will not say, they show as removed.
	result := withoutPredecessors(applied)
	result.SetManagedFields(live.GetManagedFields())
	defaulted := result.Copy()
	if a.Clusters.Of(live.Side).Patch(ctx, defaulted.Unstructured, client.MergeFrom(live.Unstructured), client.DryRunAll) == nil {
		return defaulted
	}
	return result
}

// withoutPredecessors is a copy that lacks the fields which nobody else has set.
func withoutPredecessors(o *object.Object) *object.Object {
	indexes, theirs, others := predecessors(o), fieldpath.NewSet(), fieldpath.NewSet()
	for i, entry := range o.GetManagedFields() {
		fields := fieldpath.NewSet()
		switch {
		case entry.FieldsV1 == nil || fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil:
		case slices.Contains(indexes, i):
			theirs = theirs.Union(fields)
		default:
			others = others.Union(fields)
		}
	}
	result := o.Copy()
	strip(result.Object, theirs, others)
	return result
}

// strip removes what is in theirs alone from a map or a list, and returns the rest.
func strip(content any, theirs, others *fieldpath.Set) any {
	goes := func(step fieldpath.PathElement) bool {
		return theirs.Members.Has(step) && !others.Members.Has(step) && others.WithPrefix(step).Empty()
	}
	switch content := content.(type) {
	case map[string]any:
		for key, item := range content {
			if step := (fieldpath.PathElement{FieldName: &key}); goes(step) {
				delete(content, key)
			} else {
				content[key] = strip(item, theirs.WithPrefix(step), others.WithPrefix(step))
			}
		}
	case []any:
		for step := range theirs.Members.All() {
			i := slices.IndexFunc(content, func(item any) bool { return selects(step, item) })
			if i >= 0 && goes(step) {
				content = slices.Delete(content, i, i+1)
			} else if i >= 0 {
				content[i] = strip(content[i], theirs.WithPrefix(step), others.WithPrefix(step))
			}
		}
		return content
	}
	return content
}

// selects reports whether a step names this item of a list, by its keys or by its value.
func selects(step fieldpath.PathElement, item any) bool {
	if step.Key == nil {
		return step.Value != nil && value.Equals(*step.Value, value.NewValueInterface(item))
	}
	fields, _ := item.(map[string]any)
	return !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		return !value.Equals(key.Value, value.NewValueInterface(fields[key.Name]))
	})
}
