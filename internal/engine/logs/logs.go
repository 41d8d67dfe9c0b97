// Package logs reads what containers have printed, in a form that is safe to show and to store.
//
// A program may print any secret that it was given. So a [Reader] also reads the Secrets that
// the pod refers to, and masks their values. If it cannot know what one of them held, it returns no log.
package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/message"
	"hull.dev/hull/internal/release"
)

// patience bounds the reading of an excerpt. The request goes through to the pod's node, which may be down, and an undo is waiting.
const patience = 5 * time.Second

// ErrForbidden means that the caller may read no log in the pod's namespace.
var ErrForbidden = errors.New("this account may not get pods/log")

// Reader reads logs for one release.
type Reader struct {
	Client *kube.Client
	Masker *mask.Masker
}

// Excerpt returns the last few lines of a container, or of its previous run. The text is empty if there are none, or the pod is gone.
func (r Reader) Excerpt(ctx context.Context, pod object.Object, container string, previous bool) (release.Log, error) {
	// It reads more than it keeps, so that the masker sees the start of a private key.
	const linesRead = 100
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	log, err := r.Read(ctx, pod, kube.LogQuery{Container: container, Previous: previous, Lines: linesRead})
	// The status that named the container is a moment old. BadRequest says that it has no such run any more.
	if apierrors.IsNotFound(err) || apierrors.IsBadRequest(err) {
		return log, nil
	}
	log.Text = excerpt(log.Text)
	return log, err
}

// Read returns the end of a container's log, masked.
func (r Reader) Read(ctx context.Context, pod object.Object, query kube.LogQuery) (release.Log, error) {
	log := release.Log{Pod: pod.Name(), Container: query.Container}
	text, err := r.Client.Logs(ctx, pod.Ref(), query)
	switch {
	case apierrors.IsForbidden(err):
		return log, ErrForbidden
	case err != nil:
		return log, err
	case text == "" || message.LogIsGone(text):
		return log, nil
	}
	log.Text, err = r.Mask(ctx, pod, startOf(pod, query), text)
	return log, err
}

// startOf returns when the run began whose log the kubelet gives for a query.
func startOf(pod object.Object, query kube.LogQuery) string {
	for _, status := range pod.ContainerStatuses() {
		if status.GetText("name") != query.Container {
			continue
		}
		run := status.Get("lastState", "terminated")
		if !query.Previous {
			run = cmp.Or(status.Get("state", "running"), status.Get("state", "terminated"), run)
		}
		return run.GetText("startedAt")
	}
	return ""
}

// UnmaskableError says why hull does not know all the secrets that a container may have printed.
type UnmaskableError struct {
	Secret object.Ref
	Why    string
}

func (e *UnmaskableError) Error() string {
	return fmt.Sprintf("it may quote %s, which %s", e.Secret, e.Why)
}

// Mask returns a text that a pod's container has written, without its secrets. Started is when
// that container started, as its status has it. With an *UnmaskableError, the text is empty.
func (r Reader) Mask(ctx context.Context, pod object.Object, started, text string) (string, error) {
	// The start is by the node's clock, which may be behind the server's.
	started = max(started, pod.Created())
	known := []*document.Node{pod.Node}
	for _, reference := range secretsOf(pod) {
		ref := kube.Secrets.Ref(pod.Namespace(), reference.name)
		secret, err := r.Client.Get(ctx, ref)
		switch {
		case apierrors.IsForbidden(err):
			return "", &UnmaskableError{ref, "this account may not read"}
		case err != nil:
			return "", &UnmaskableError{ref, "cannot be read: " + err.Error()}
		case !secret.Exists() && !reference.optional:
			return "", &UnmaskableError{ref, "is gone"}
		case secret.LastWrite() > started:
			return "", &UnmaskableError{ref, "has changed since the container started"}
		case secret.Exists():
			known = append(known, secret.Node)
		}
	}
	return r.Masker.Log(strings.ReplaceAll(text, "\r\n", "\n"), known...), nil
}
