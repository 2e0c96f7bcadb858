package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	ext "lanehand/protocol-ext"
	"lanehand/server/proc"
)

// job is a queue's Job, as the user's kubectl reaches it. Its errors follow the worker's name in a sentence.
type job struct {
	Target
	id string
	// say shows what its Pod waits for.
	say func(string)
}

const (
	container = "worker"
	lookEvery = 500 * time.Millisecond
	// kubectlLimit bounds one call of kubectl.
	kubectlLimit = time.Minute
)

func (j job) name() string { return "lanehand-" + j.id }

// provide returns the Job's running Pod, and makes the Job if there is none that can have one.
func (j job) provide(ctx context.Context) (string, error) {
	pod, err := j.find(ctx)
	if !errors.Is(err, ErrGone) {
		return pod, err
	}
	manifest, err := ext.Marshal(j.manifest())
	if err != nil {
		return "", err
	}
	if err := j.remove(ctx); err != nil {
		return "", err
	}
	if _, err := j.run(ctx, manifest, "create", "--validate=false", "-f", "-"); err != nil {
		return "", err
	}
	return j.find(ctx)
}

// find waits for the Job's Pod to run. It deletes a Job whose Pod does not.
func (j job) find(ctx context.Context) (string, error) {
	deadline := time.Now().Add(j.Kubernetes.Wait())
	for {
		pod, waiting, err := j.look(ctx)
		if pod != "" || err != nil && ctx.Err() == nil {
			return pod, err
		}
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		if time.Now().After(deadline) {
			err := fmt.Errorf("has no Pod that runs after %s: %s.\nCheck the image, the resources and the Secret under [workers.%s]",
				j.Kubernetes.Wait(), strings.TrimRight(waiting, ". "), j.Name)
			return "", errors.Join(err, j.remove(ctx))
		}
		j.say(waiting)
		time.Sleep(lookEvery)
	}
}

// look returns the Job's running Pod, or else what that waits for.
func (j job) look(ctx context.Context) (name, waiting string, err error) {
	found, err := j.run(ctx, nil, "get", "job", j.name(), "--ignore-not-found", "-o", "json")
	if err != nil {
		return "", "", err
	}
	if !found.Exists() {
		return "", "", fmt.Errorf("%w: its Job has been deleted", ErrGone)
	}
	pods, err := j.run(ctx, nil, "get", "pods", "-l", "controller-uid="+found.Get("metadata.uid").String(), "-o", "json")
	if err != nil {
		return "", "", err
	}
	pod := pods.Get("items.0")
	phase, state := pod.Get("status.phase").String(), pod.Get("status.containerStatuses.0.state")
	switch {
	case phase == "Succeeded", phase == "Failed":
		why := state.Get("terminated.reason").String() + " " + state.Get("terminated.message").String()
		return "", "", fmt.Errorf("%w: its Pod has ended (%s)", ErrGone, cmp.Or(strings.TrimSpace(why), pod.Get("status.reason").String()))
	case pod.Get("metadata.deletionTimestamp").Exists(), found.Get("status.failed").Int()+found.Get("status.succeeded").Int() > 0:
		return "", "", fmt.Errorf("%w: its Pod has been deleted", ErrGone)
	case phase == "Running":
		return pod.Get("metadata.name").String(), "", nil
	case !pod.Exists():
		return "", "the Job has made no Pod; `kubectl describe job " + j.name() + "` shows whether a quota or a policy refuses it", nil
	}
	if unfit := pod.Get(`status.conditions.#(reason=="Unschedulable").message`); unfit.Exists() {
		return "", "the Pod cannot be scheduled: " + unfit.String(), nil
	}
	why := state.Get("waiting.reason").String() + " " + state.Get("waiting.message").String()
	return "", strings.TrimSpace("the Pod is starting " + why), nil
}

func (j job) remove(ctx context.Context) error {
	_, err := j.run(ctx, nil, "delete", "job", j.name(), "--ignore-not-found", "--wait=false")
	return err
}

// manifest has the Pod end once it is abandoned, and the cluster delete the Job after that. It is never run again.
func (j job) manifest() map[string]any {
	type object = map[string]any
	k := j.Kubernetes
	main := object{
		"name": container, "image": k.Image, "resources": k.Resources, "terminationMessagePolicy": "FallbackToLogsOnError",
		"command":         []string{j.program(), "worker", "--hold", j.Wait().String(), j.id},
		"securityContext": object{"allowPrivilegeEscalation": false},
	}
	if k.Secret != "" {
		main["envFrom"] = []object{{"secretRef": object{"name": k.Secret}}}
	}
	pod := object{"automountServiceAccountToken": false, "enableServiceLinks": false}
	maps.Copy(pod, k.Pod)
	pod["restartPolicy"], pod["containers"] = "Never", []object{main}
	labels := object{"app.kubernetes.io/name": "lanehand"}
	return object{
		"apiVersion": "batch/v1", "kind": "Job",
		"metadata": object{"name": j.name(), "labels": labels, "annotations": object{"lanehand/queue": j.Queue}},
		"spec": object{
			"backoffLimit": 0, "ttlSecondsAfterFinished": 60, "template": object{"metadata": object{"labels": labels}, "spec": pod},
		},
	}
}

func (j job) kubectl(arguments ...string) []string {
	argv := []string{"kubectl"}
	if j.Kubernetes.Context != "" {
		argv = append(argv, "--context="+j.Kubernetes.Context)
	}
	if j.Kubernetes.Namespace != "" {
		argv = append(argv, "--namespace="+j.Kubernetes.Namespace)
	}
	return slices.Concat(argv, arguments)
}

func (j job) run(ctx context.Context, input []byte, arguments ...string) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, kubectlLimit)
	defer cancel()
	out, err := proc.Output(ctx, proc.Cmd{Argv: j.kubectl(arguments...), Env: j.Caller, Stdin: bytes.NewReader(input)})
	if err != nil {
		return gjson.Result{}, fmt.Errorf("cannot be reached: %s", ext.TextOf(err))
	}
	return gjson.ParseBytes(out), nil
}
