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
	// burst is how long a message waits for further events.
	burst = time.Second
	// maxQueued events wait for a receiver that is down, maxPosted go into one message, and maxLines into its text.
	maxQueued = 10_000
	maxPosted = 200
	maxLines  = 15
)

// Notifier posts events to a webhook. Its address is a secret, and is in none of its messages.
type Notifier struct {
	address string
	// Values lets the values of fields go along.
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
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("the address to notify must start with https:// or http://")
	}
	return &Notifier{address: address, queue: make(chan item, maxQueued)}, nil
}

func (n *Notifier) enqueue(it item) {
	select {
	case n.queue <- it:
	default: // The receiver has been down for long, and Run has said so.
	}
}

// Events queues a batch. What was there at the start is one line.
func (n *Notifier) Events(batch Batch) {
	var events []Event
	releases := map[Key]bool{}
	for _, e := range batch.Events {
		if releases[e.Key] = true; !n.Values {
			e.State, e.Running, e.Detail = nil, nil, ""
		}
		events = append(events, e.abridged())
	}
	if batch.Start {
		where := Condition{Context: events[0].Context}.Name()
		n.enqueue(item{
			events,
			fmt.Sprintf("hull watch has started, and found %d finding(s) in %d release(s) of %s.", len(events), len(releases), where),
		})
		return
	}
	for _, e := range events {
		n.enqueue(item{events: []Event{e}})
	}
}

// Condition queues a line about a cluster.
func (n *Notifier) Condition(c Condition) { n.enqueue(item{summary: "hull watch: " + c.String()}) }

func (c Condition) String() string {
	if c.Stale == "" {
		return c.Name() + " is watched again"
	}
	return c.Name() + " is stale: " + c.Stale
}

// Run posts until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-n.queue:
			items := []item{first}
			for _ = kube.Sleep(ctx, burst); len(n.queue) > 0; {
				items = append(items, <-n.queue)
			}
			n.deliver(ctx, n.messageOf(items))
		}
	}
}

// message is a public format.
type message struct {
	Text   string  `json:"text"`
	Events []Event `json:"events"`
	// Omitted counts the events that did not fit.
	Omitted int `json:"omitted,omitzero"`
}

func (n *Notifier) messageOf(items []item) (m message) {
	// Text from the cluster stands in code, where it can mention nobody, and Slack wants three characters escaped even there.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'").Replace
	var lines []string
	for _, it := range items {
		if m.Events = append(m.Events, it.events...); it.summary != "" {
			lines = append(lines, escape(it.summary))
			continue
		}
		e := it.events[0]
		words := []string{e.Subject(), e.By()}
		if n.Values {
			words = []string{e.Subject(), e.Values(), e.By()}
		}
		lines = append(lines, e.Event+": `"+escape(strings.Join(strings.Fields(strings.Join(words, " ")), " "))+"`")
	}
	if len(lines) > maxLines {
		lines = append(lines[:maxLines], fmt.Sprintf("and %d more", len(lines)-maxLines))
	}
	m.Text, m.Omitted = strings.Join(lines, "\n"), max(len(m.Events)-maxPosted, 0)
	m.Events = m.Events[:len(m.Events)-m.Omitted]
	return m
}

// deliver tries until the receiver has taken the message, or has refused it for good.
func (n *Notifier) deliver(ctx context.Context, m message) {
	body, _ := json.Marshal(m, jsontext.AllowInvalidUTF8(true)) // Each of its types has a JSON form.
	for delay := time.Second; ; delay = min(2*delay, time.Minute) {
		again, err := n.post(ctx, body)
		if err == nil || ctx.Err() != nil {
			return
		}
		if !again {
			n.Warn(fmt.Sprintf("a notification is dropped: %v", err))
			return
		}
		n.Warn(fmt.Sprintf("a notification is tried again in %s: %v", delay, err))
		_ = kube.Sleep(ctx, delay)
	}
}

func (n *Notifier) post(ctx context.Context, body []byte) (again bool, err error) {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Timeout: 15 * time.Second, CheckRedirect: stay}
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, n.address, bytes.NewReader(body)) // NewNotifier has parsed it.
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil { // Its text has the address, and even the host may be a secret.
		return true, errors.New("the receiver does not answer")
	}
	defer response.Body.Close()
	if code := response.StatusCode; code >= http.StatusMultipleChoices {
		again = code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
		return again, fmt.Errorf("the receiver answered %d %s", code, http.StatusText(code))
	}
	return false, nil
}
