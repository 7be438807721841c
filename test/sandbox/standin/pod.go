package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/Masterminds/semver/v3"
	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	retryPeriod = 200 * time.Millisecond
	// maxBackOff is the longest pause between two crashes. A kubelet's is five minutes.
	maxBackOff = 2 * time.Second
)

// worker takes one pod from Pending to gone.
type worker struct {
	*StandIn
	// pod is the pod as it was first seen.
	pod  *corev1.Pod
	kill context.CancelFunc

	// container is the status that all of the pod's containers report.
	container corev1.ContainerStatus
	// lines and previousLines are the logs of the container and of its last crashed instance, guarded by the stand-in's mu.
	lines, previousLines []string
}

// run returns when the pod is deleted.
func (w *worker) run(ctx context.Context) {
	scheduled := w.pod.Spec.NodeName != ""
	for ctx.Err() == nil {
		mounted, obstacle := w.mount(ctx)
		r := w.role(mounted)
		b, changed := r.now()

		switch {
		case !scheduled && b.Unschedulable != "":
			w.reportUnschedulable(ctx, b.Unschedulable)
		case !scheduled:
			if scheduled = w.bind(ctx); scheduled {
				continue
			}
		case obstacle != nil:
			w.reportWaiting(ctx, obstacle)
		case b.PullError != "":
			w.reportWaiting(ctx, &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: b.PullError})
		case b.ConfigError != "":
			w.reportWaiting(ctx, &corev1.ContainerStateWaiting{Reason: configError, Message: b.ConfigError})
		default:
			w.restartAlways(ctx, r, mounted)
		}
		pause(ctx, retryPeriod, changed)
	}
}

func (w *worker) role(mounted mounts) role {
	pod := Pod{Pod: w.pod, Version: w.cluster.DefaultVersion, Config: &gardenletconfigv1alpha1.GardenletConfiguration{}}
	if tag := imageTag(w.pod.Spec.Containers[0].Image); tag != "" {
		if _, err := semver.NewVersion(tag); err == nil || !pod.IsGardenlet() {
			pod.Version = tag
		}
	}
	if config, err := mounted.gardenletConfig(w.pod); err == nil {
		pod.Config = config
	}
	return role{script: &w.script, pod: pod}
}

func (w *worker) bind(ctx context.Context) bool {
	binding := &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: w.pod.Name, UID: w.pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: nodeName},
	}
	err := w.cluster.Client.SubResource("binding").Create(ctx, w.pod.DeepCopy(), binding)
	return err == nil || apierrors.IsConflict(err)
}

// restartAlways runs the container, and restarts it as a kubelet does: at once the first time, then after a back-off.
func (w *worker) restartAlways(ctx context.Context, r role, mounted mounts) {
	if r.pod.IsGardenlet() {
		w.count(func(s *Stats) { s.PodsStarted++ })
	}
	for backOff := time.Duration(0); ; backOff = min(max(2*backOff, maxBackOff/4), maxBackOff) {
		started := metav1.Now()
		w.mu.Lock()
		w.lines = []string{}
		w.mu.Unlock()
		w.container.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}

		err := w.runContainer(ctx, r, mounted)
		if ctx.Err() != nil {
			return
		}
		crash := &Crash{Log: []string{"Error: " + err.Error()}}
		errors.As(err, &crash)
		for _, line := range crash.Log {
			w.logf("%s", line)
		}
		w.mu.Lock()
		w.previousLines = w.lines
		w.stats.Crashes++
		w.mu.Unlock()

		w.container.Ready = false
		w.container.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: cmp.Or(crash.ExitCode, 1), Reason: "Error", Message: crash.Message, StartedAt: started, FinishedAt: metav1.Now(),
		}}
		w.report(ctx)
		w.container.LastTerminationState = w.container.State
		if backOff > 0 {
			message := fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", backOff, w.pod.Spec.Containers[0].Name, w.pod.Name)
			w.reportWaiting(ctx, &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: message})
			pause(ctx, backOff, nil)
		}
		w.container.RestartCount++
	}
}

// runContainer returns why the container exited.
func (w *worker) runContainer(ctx context.Context, r role, mounted mounts) error {
	b, changed := r.now()
	if b.Crash != nil {
		return b.Crash
	}
	tasks, ctx := errgroup.WithContext(ctx)
	if r.pod.IsGardenlet() {
		g, err := newGardenlet(w, r, mounted)
		if err != nil {
			return err
		}
		tasks.Go(func() error { return g.run(ctx) })
	}
	tasks.Go(func() error {
		b, err := r.await(ctx, func(b Behaviour) bool { return b.Crash != nil })
		if err != nil {
			return err
		}
		return b.Crash
	})
	// The real readiness probe starts after 10 s, so a container that fails at its start is never Ready. Here it is Ready
	// at once, unless it has crashed before.
	if w.container.RestartCount > 0 {
		b.ReadyAfter = max(b.ReadyAfter, time.Second)
	}
	if b.ReadyAfter > 0 {
		w.report(ctx)
		pause(ctx, b.ReadyAfter, changed)
	}
	w.container.Ready = true
	w.report(ctx)
	return tasks.Wait()
}

// remove ends the grace period of a deleted pod, whose container has stopped.
func (w *worker) remove(ctx context.Context) {
	for ctx.Err() == nil {
		err := w.cluster.Client.Delete(ctx, w.pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &w.pod.UID})
		if client.IgnoreNotFound(err) == nil || apierrors.IsConflict(err) {
			return
		}
		pause(ctx, retryPeriod, nil)
	}
}

func (w *worker) logf(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = append(w.lines, line)
	w.log = append(w.log, fmt.Sprintf("%s %s: %s", time.Now().Format("15:04:05.000"), w.pod.Name, line))
}

func (w *worker) reportUnschedulable(ctx context.Context, message string) {
	w.updateStatus(ctx, func(status *corev1.PodStatus) {
		setPodCondition(status, corev1.PodScheduled, false, corev1.PodReasonUnschedulable, message)
	})
}

func (w *worker) reportWaiting(ctx context.Context, waiting *corev1.ContainerStateWaiting) {
	if waiting.Reason == containerCreating {
		// A kubelet names a volume that it cannot mount in an Event only. Its fixed name makes repeats fail.
		_ = w.cluster.Client.Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: w.pod.Namespace, Name: w.pod.Name + ".failed-mount"},
			InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: w.pod.Namespace, Name: w.pod.Name, UID: w.pod.UID},
			Type:           corev1.EventTypeWarning, Reason: "FailedMount", Message: waiting.Message,
			FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(), Count: 1,
		})
		waiting = &corev1.ContainerStateWaiting{Reason: containerCreating}
	}
	w.container.State = corev1.ContainerState{Waiting: waiting}
	w.report(ctx)
}

// report writes the container's status, and what follows from it, to the pod.
func (w *worker) report(ctx context.Context) {
	w.updateStatus(ctx, func(status *corev1.PodStatus) {
		status.ContainerStatuses = nil
		for _, spec := range w.pod.Spec.Containers {
			container := *w.container.DeepCopy()
			container.Name, container.Image, container.Started = spec.Name, spec.Image, new(container.State.Running != nil)
			status.ContainerStatuses = append(status.ContainerStatuses, container)
		}
		if w.container.State.Waiting == nil {
			status.Phase, status.PodIP, status.PodIPs = corev1.PodRunning, podIP, []corev1.PodIP{{IP: podIP}}
		}
		if status.StartTime == nil {
			status.StartTime = new(metav1.Now())
		}
		reason := "ContainersNotReady"
		if w.container.Ready {
			reason = ""
		}
		setPodCondition(status, corev1.PodInitialized, true, "", "")
		setPodCondition(status, corev1.ContainersReady, w.container.Ready, reason, "")
		setPodCondition(status, corev1.PodReady, w.container.Ready, reason, "")
	})
}

// updateStatus keeps trying while the pod exists, since the API server may be restarting.
func (w *worker) updateStatus(ctx context.Context, change func(*corev1.PodStatus)) {
	for ctx.Err() == nil {
		pod := &corev1.Pod{}
		err := w.cluster.Client.Get(ctx, client.ObjectKeyFromObject(w.pod), pod)
		if err == nil && pod.UID == w.pod.UID {
			before := pod.Status.DeepCopy()
			if change(&pod.Status); !apiequality.Semantic.DeepEqual(before, &pod.Status) {
				err = w.cluster.Client.Status().Update(ctx, pod)
			}
		}
		if client.IgnoreNotFound(err) == nil {
			return
		}
		if !apierrors.IsConflict(err) {
			pause(ctx, retryPeriod, nil)
		}
	}
}

func setPodCondition(pod *corev1.PodStatus, kind corev1.PodConditionType, holds bool, reason, message string) {
	condition := corev1.PodCondition{
		Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: metav1.Now(),
	}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	for i, old := range pod.Conditions {
		if old.Type == kind {
			if old.Status == condition.Status {
				condition.LastTransitionTime = old.LastTransitionTime
			}
			pod.Conditions[i] = condition
			return
		}
	}
	pod.Conditions = append(pod.Conditions, condition)
}
