package kube

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"strconv"

	"hull.dev/hull/internal/data/object"
)

// LogQuery selects the end of a container's output.
type LogQuery struct {
	Container string
	Lines     int
	// Previous asks for the run before the container's last restart.
	Previous bool
}

// Logs returns the last lines of a container's output, up to 1 MiB of them.
func (c *Client) Logs(ctx context.Context, pod object.Ref, query LogQuery) (string, error) {
	const limit = 1 << 20
	path, err := c.pathOf(Pods, pod.Namespace, pod.Name)
	if err != nil {
		return "", err
	}
	values := url.Values{
		"container": {query.Container}, "previous": {strconv.FormatBool(query.Previous)},
		"tailLines": {strconv.Itoa(query.Lines)}, "limitBytes": {strconv.Itoa(limit)},
	}
	text, err := c.do(ctx, request{method: http.MethodGet, path: path + "/log", query: values, accept: "*/*"})
	if len(text) < limit {
		return string(text), err
	}
	// The kubelet cuts off the end, in the middle of a line and so perhaps of a secret, which no masker would then find.
	return string(text[:bytes.LastIndexByte(text, '\n')+1]) + "[the rest is past the limit of 1 MiB]\n", err
}
