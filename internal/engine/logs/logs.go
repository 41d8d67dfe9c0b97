// Package logs reads what containers have printed, in a form that is safe to show and to store.
//
// A program may print any secret that it was given. So a [Reader] also reads the Secrets that
// the pod refers to, and masks their values. If it cannot read one of them, it returns no log.
package logs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/ready"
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

// Excerpt returns the last few lines of a container that holds a wait up. Its text is empty if there are none, or the pod is gone.
func (r Reader) Excerpt(ctx context.Context, c ready.Container) (release.Log, error) {
	// It reads more than it keeps, so that the masker sees the start of a secret that has many lines.
	const linesRead = 100
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	log, err := r.Read(ctx, c.Pod, kube.LogQuery{Container: c.Name, Previous: c.Previous, Lines: linesRead})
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
	secrets, err := r.readSecrets(ctx, pod)
	if err != nil {
		return log, err
	}
	// A program that ends its lines with CRLF would otherwise hide a secret of several lines from the masker.
	log.Text = r.Masker.Log(strings.ReplaceAll(text, "\r\n", "\n"), append(secrets, pod.Node)...)
	return log, nil
}

func (r Reader) readSecrets(ctx context.Context, pod object.Object) ([]*document.Node, error) {
	var secrets []*document.Node
	for _, reference := range secretsOf(pod) {
		ref := kube.Secrets.Ref(pod.Namespace(), reference.name)
		secret, err := r.Client.Get(ctx, ref)
		switch {
		case apierrors.IsForbidden(err):
			return nil, fmt.Errorf("it may quote %s, which this account may not read", ref)
		case err != nil:
			return nil, fmt.Errorf("it may quote %s, which cannot be read: %w", ref, err)
		case secret.Exists():
			secrets = append(secrets, secret.Node)
		case !reference.optional:
			return nil, fmt.Errorf("it may quote %s, which is gone", ref)
		}
	}
	return secrets, nil
}
