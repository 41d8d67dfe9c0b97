package watch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"hull.dev/hull/internal/kube"
)

const (
	// burst is how long a message waits for further events, so that one command makes one message.
	burst = time.Second
	// maxQueued is how many events can wait for a receiver that is down.
	maxQueued = 10_000
	// maxPosted is how many events one message has as data, and maxLines how many it has as text.
	maxPosted = 200
	maxLines  = 15
)

// Notifier posts events to a webhook. Its address is a secret, and is in none of its messages.
type Notifier struct {
	address string
	// Values includes the values of fields in the messages.
	Values bool
	Warn   func(text string)
	queue  chan item
}

// item is an event, or a line of text with the events that it sums up.
type item struct {
	events  []Event
	summary string
}

// NewNotifier checks the address, and makes no request.
func NewNotifier(address string) (*Notifier, error) {
	if !isHTTP(address) {
		return nil, errors.New("the address to notify must start with https:// or http://")
	}
	return &Notifier{address: address, queue: make(chan item, maxQueued)}, nil
}

func isHTTP(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return false
	}
	return parsed.Scheme == "http" || parsed.Scheme == "https"
}

// enqueue never blocks, since the watcher must not wait for the receiver.
func (n *Notifier) enqueue(it item) {
	select {
	case n.queue <- it:
	default: // The queue is full, so the item is dropped. Run has warned that the receiver is down.
	}
}

// Events queues a batch. The findings of the first comparison are summed up in one line.
func (n *Notifier) Events(batch Batch) {
	var events []Event
	releases := map[Key]bool{}
	for _, e := range batch.Events {
		releases[e.Key] = true
		if !n.Values {
			e.State, e.Running, e.Detail = nil, nil, ""
		}
		events = append(events, e.abridged())
	}
	if batch.Start {
		where := Condition{Context: events[0].Context}.Name()
		summary := fmt.Sprintf("hull watch has started, and found %d finding(s) in %d release(s) of %s.", len(events), len(releases), where)
		n.enqueue(item{events: events, summary: summary})
		return
	}
	for _, e := range events {
		n.enqueue(item{events: []Event{e}})
	}
}

// Condition queues a line about a cluster.
func (n *Notifier) Condition(c Condition) { n.enqueue(item{summary: "hull watch: " + c.String()}) }

// Run posts until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-n.queue:
			items := []item{first}
			_ = kube.Sleep(ctx, burst)
			for len(n.queue) > 0 {
				items = append(items, <-n.queue)
			}
			n.deliver(ctx, n.messageOf(items))
		}
	}
}

// message is the body of a post. Its JSON is a public format, and chat services show its text.
type message struct {
	Text   string  `json:"text"`
	Events []Event `json:"events"`
	// Omitted counts the events that did not fit.
	Omitted int `json:"omitted,omitzero"`
}

func (n *Notifier) messageOf(items []item) (m message) {
	var lines []string
	for _, it := range items {
		m.Events = append(m.Events, it.events...)
		lines = append(lines, n.lineOf(it))
	}
	if len(lines) > maxLines {
		lines = append(lines[:maxLines], fmt.Sprintf("and %d more", len(lines)-maxLines))
	}
	m.Text = strings.Join(lines, "\n")
	m.Omitted = max(len(m.Events)-maxPosted, 0)
	m.Events = m.Events[:len(m.Events)-m.Omitted]
	return m
}

// lineOf returns an item's line of text. What comes from the cluster is formatted as code, so that it can mention nobody.
func (n *Notifier) lineOf(it item) string {
	// Slack wants three characters escaped even in code, and a backtick would end the code.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'").Replace
	if it.summary != "" {
		return escape(it.summary)
	}
	e := it.events[0]
	text := e.Subject()
	if n.Values {
		text += " " + e.Values()
	}
	oneLine := strings.Join(strings.Fields(text+" "+e.By()), " ")
	return e.Event + ": `" + escape(oneLine) + "`"
}

// deliver tries until the receiver has taken the message, or has refused it for good.
func (n *Notifier) deliver(ctx context.Context, m message) {
	body, _ := json.Marshal(m, jsontext.AllowInvalidUTF8(true)) // Each of its types has a JSON form.
	for delay := time.Second; ; delay = min(2*delay, time.Minute) {
		retry, err := n.post(ctx, body)
		if err == nil || ctx.Err() != nil {
			return
		}
		if !retry {
			n.Warn(fmt.Sprintf("a notification is dropped: %v", err))
			return
		}
		n.Warn(fmt.Sprintf("a notification is tried again in %s: %v", delay, err))
		_ = kube.Sleep(ctx, delay)
	}
}

// post makes one attempt. With an error it reports whether another might succeed.
func (n *Notifier) post(ctx context.Context, body []byte) (retry bool, err error) {
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Timeout: 15 * time.Second, CheckRedirect: noRedirect}
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, n.address, bytes.NewReader(body)) // NewNotifier has parsed it.
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil { // Its text has the address, and even the host may be a secret.
		return true, errors.New("the receiver does not answer")
	}
	defer response.Body.Close()
	if code := response.StatusCode; code >= http.StatusMultipleChoices {
		return isTemporary(code), fmt.Errorf("the receiver answered %d %s", code, http.StatusText(code))
	}
	return false, nil
}

func isTemporary(status int) bool {
	switch status {
	case http.StatusTooManyRequests, http.StatusRequestTimeout:
		return true
	}
	return status >= http.StatusInternalServerError
}
