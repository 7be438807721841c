package report

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

const (
	eventTimeout = 5 * time.Second
	// grace keeps Events from holding up a run that is told to stop.
	grace          = time.Second
	longestMessage = 1024
)

// Recorder tells the garden what a run does. It writes Events in the background. An Event that cannot be written is
// no failure. Unlike client-go's recorder, it can be flushed, which a job that exits at once needs.
type Recorder struct {
	Garden   *cluster.Cluster
	SeedName string
	// Seed and Shoot may be nil. Events go to the first that is not.
	Seed  *gardencorev1beta1.Seed
	Shoot *gardencorev1beta1.Shoot

	pending sync.WaitGroup
}

// Record writes one Event.
func (r *Recorder) Record(ctx context.Context, eventType, reason, message string) {
	about := corev1.ObjectReference{APIVersion: gardencorev1beta1.SchemeGroupVersion.String()}
	namespace := metav1.NamespaceDefault // Where Events about objects with no namespace live.
	switch {
	case r.Seed != nil:
		about.Kind, about.Name, about.UID = known.SeedKind.Kind, r.Seed.Name, r.Seed.UID
	case r.Shoot != nil:
		about.Kind, about.Name, about.UID = known.ShootKind.Kind, r.Shoot.Name, r.Shoot.UID
		about.Namespace, namespace = r.Shoot.Namespace, r.Shoot.Namespace
	default:
		return
	}

	log, now := progress.From(ctx), metav1.NewTime(r.Garden.Now())
	message = log.Redact(message)
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: about.Name + "." + strings.ToLower(rand.Text()[:16]),
			Labels: map[string]string{object.OwnerLabel: r.SeedName},
		},
		InvolvedObject: about,
		Type:           eventType,
		Reason:         reason,
		Message:        strings.ToValidUTF8(message[:min(len(message), longestMessage)], ""),
		Source:         corev1.EventSource{Component: object.Manager},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}
	garden := r.Garden // The run sets the fields anew whenever it observes.
	r.pending.Go(func() {
		writing, cancel := context.WithTimeout(context.WithoutCancel(ctx), eventTimeout)
		defer cancel()
		defer context.AfterFunc(ctx, func() {
			if errors.Is(ctx.Err(), context.Canceled) {
				time.AfterFunc(grace, cancel)
			}
		})()
		if err := garden.Create(writing, event); client.IgnoreAlreadyExists(err) != nil {
			log.Debugf("An Event was not recorded: %v", err)
		}
	})
}

// Flush waits for the Events under way.
func (r *Recorder) Flush() { r.pending.Wait() }

// Forget deletes the Events about a Seed that is gone. Later ones go to the Shoot.
func (r *Recorder) Forget(ctx context.Context) {
	if r.Garden == nil {
		return
	}
	r.Flush()
	r.Seed = nil
	ours := client.MatchingLabels{object.OwnerLabel: r.SeedName}
	err := retry.RetryOnConflict(cluster.Conflicts, func() error {
		return r.Garden.DeleteAllOf(ctx, &corev1.Event{}, client.InNamespace(metav1.NamespaceDefault), ours)
	})
	if err != nil {
		progress.From(ctx).Debugf("The Seed's Events stay until they expire: %v", err)
	}
}
