package audit

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hull.dev/hull/internal/data/document"
)

// maxEventSize is the most that one event may take in a file. The server accepts no body over 3 MiB.
const maxEventSize = 16 << 20

// lenient accepts what the server has accepted in a body.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// These errors quote nothing of the file, which may hold secrets.
var (
	errNotJSON  = errors.New("not JSON; an audit log has one event to a line, or is an export in JSON, and is not compressed")
	errNotEvent = errors.New("not an audit event of the API server, EKS, GKE or AKS")
	errTooLarge = fmt.Errorf("an event is larger than the limit of %d MiB", maxEventSize>>20)
	errTorn     = errors.New("the last line is cut off, and is skipped")
)

// record is any value of a file: an event in one of its forms, or a list of them. Their members have different names.
type record struct {
	event
	gkeEntry
	aksRow
	eksEvent
	Items  list `json:"items"`
	Events list `json:"events"`
}

// list reads its items one at a time, since an export may be one huge value.
type list struct {
	reader *reader
	found  bool
}

func (l *list) UnmarshalJSONFrom(*jsontext.Decoder) error {
	l.found = true
	return l.reader.readValue()
}

// Read adds the events of a file. It stops at a line that is no event, unless that is the last and is only cut off.
func (l *Log) Read(name string, in io.Reader, warn func(error)) error {
	r := newReader(l, name, in)
	err := r.readAll()
	if !errors.Is(err, errNotJSON) {
		return err
	}
	// A file that has no event is more likely the wrong file.
	if r.events == 0 || !r.isLastLine() {
		return err
	}
	warn(r.errorAt(r.badLine, errTorn))
	return nil
}

// readSkipping is Read for a log that is followed. It warns of the first line that is no event, and goes on.
func (l *Log) readSkipping(name string, in io.Reader, warn func(error)) error {
	r := newReader(l, name, in)
	for warned := false; ; warned = true {
		err := r.readAll()
		if _, isBadLine := errors.AsType[*document.Error](err); !isBadLine {
			return err
		}
		if !warned {
			warn(fmt.Errorf("%w; such lines are skipped", err))
		}
		l.skip()
		r.skipLine()
	}
}

// reader decodes one file.
type reader struct {
	log     *Log
	name    string
	text    *bufio.Reader
	decoder *jsontext.Decoder
	// again is what an earlier decoder had read ahead.
	again []byte
	// lines counts the line ends that the decoder has been given, and pending the bytes since the last event.
	lines, pending int
	events         int
	badLine        int
	// failed is the error of the file itself.
	failed error
}

func newReader(l *Log, name string, in io.Reader) *reader {
	text := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	r := &reader{log: l, name: name, text: bufio.NewReader(text)}
	r.decoder = jsontext.NewDecoder(r, lenient)
	return r
}

// Read feeds the decoder.
func (r *reader) Read(p []byte) (n int, err error) {
	switch {
	case r.pending > maxEventSize:
		return 0, errTooLarge
	case len(r.again) > 0:
		n = copy(p, r.again)
		r.again = r.again[n:]
	default:
		n, err = r.text.Read(p)
	}
	if !errors.Is(err, io.EOF) {
		r.failed = err
	}
	r.lines += bytes.Count(p[:n], []byte("\n"))
	r.pending += n
	return n, err
}

// readAll reads to the end of the file, or to the first thing that is no event.
func (r *reader) readAll() error {
	var err error
	for err == nil {
		r.decoder.PeekKind() // Its error comes again with the value. This fills the buffer, so that the line is known.
		r.badLine = r.line()
		err = r.readValue()
	}
	_, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case r.failed != nil:
		return r.failed
	case errors.Is(err, errTooLarge):
		return r.errorAt(r.badLine, errTooLarge)
	case isSyntax:
		return r.errorAt(r.badLine, errNotJSON)
	case errors.Is(err, io.EOF):
		return nil
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && !errors.Is(err, errNotEvent) {
		member := wrong.JSONPointer.LastToken()
		return r.errorAt(r.badLine, fmt.Errorf("%w: the value at %q has the wrong type or form", errNotEvent, member))
	}
	return r.errorAt(r.badLine, errNotEvent)
}

// readValue reads a record, or an array of them.
func (r *reader) readValue() error {
	if r.decoder.PeekKind() != '[' {
		return r.readRecord()
	}
	_, err := r.decoder.ReadToken()
	for err == nil && r.decoder.PeekKind() != ']' {
		r.badLine = r.line()
		err = r.readRecord()
	}
	if err == nil {
		_, err = r.decoder.ReadToken()
	}
	return err
}

func (r *reader) readRecord() error {
	isNull := r.decoder.PeekKind() == 'n' // An empty EventList has null for its items.
	one := record{Items: list{reader: r}, Events: list{reader: r}}
	if err := json.UnmarshalDecode(r.decoder, &one); err != nil {
		return err
	}
	r.pending = 0
	e := one.event
	switch {
	case isNull, one.Items.found, one.Events.found:
		return nil
	case one.Payload != nil:
		e = one.gkeEntry.event()
	case one.aksRow.Verb != "":
		e = one.aksRow.event()
	case one.isAudit():
		e = one.eksEvent.event(one.Timestamp)
	case one.Message != "" && r.decoder.StackDepth() > 0:
		return nil
	}
	if !e.exists() {
		return errNotEvent
	}
	r.events++
	r.log.add(&e)
	return nil
}

// line returns the number of the line on which the next token is.
func (r *reader) line() int {
	return 1 + r.lines - bytes.Count(bytes.TrimLeft(r.decoder.UnreadBuffer(), ", \t\r\n"), []byte("\n"))
}

func (r *reader) errorAt(line int, err error) error {
	return &document.Error{At: document.Position{File: r.name, Line: line}, Err: err}
}

// skipLine starts a new decoder after the line on which the present one has stopped.
func (r *reader) skipLine() {
	unread := r.decoder.UnreadBuffer()
	r.lines -= bytes.Count(unread, []byte("\n"))
	r.again = append(bytes.Clone(unread), r.again...)
	var one [1]byte
	for r.lines < r.badLine {
		r.pending = 0
		if _, err := r.Read(one[:]); err != nil {
			break
		}
	}
	r.decoder = jsontext.NewDecoder(r, lenient)
}

// isLastLine reports whether only white space follows the line on which the decoder has stopped.
func (r *reader) isLastLine() bool {
	r.skipLine()
	_, err := r.decoder.ReadToken()
	return errors.Is(err, io.EOF)
}
