package apply

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/progress"
)

// Write carries out changes, all at once. It skips nil ones.
func (a Applier) Write(ctx context.Context, changes ...*Change) error {
	writes, ctx := errgroup.WithContext(ctx)
	for _, change := range changes {
		if change != nil {
			writes.Go(func() error { return a.write(ctx, change) })
		}
	}
	return writes.Wait()
}

func (a Applier) write(ctx context.Context, change *Change) (err error) {
	switch change.Action {
	case Delete:
		return a.remove(ctx, change)
	case Replace:
		err = a.remove(ctx, &Change{Ref: change.Ref, Live: change.Live, Unlabelled: true})
	case Update:
		err = a.takeOver(ctx, change.Live)
	case Create:
	}
	if err != nil {
		return err
	}
	if change.Result, err = a.Clusters.Apply(ctx, change.Desired); err == nil {
		progress.From(ctx).Infof("%sd %s", change.Action, change.Ref)
	}
	return err
}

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

// takeOver makes our predecessors' fields ours, so that the apply which follows removes those that we do not set.
func (a Applier) takeOver(ctx context.Context, live *object.Object) error {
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
	_, err := a.Clusters.Set(ctx, live.Ref(), live.GetManagedFields(), "metadata", "managedFields")
	return err
}
