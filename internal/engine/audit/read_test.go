package audit

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

var (
	start = time.Date(2026, 5, 4, 9, 0, 0, 0, time.UTC)
	web   = object.ID{GroupKind: object.Deployment, Namespace: "shop", Name: "web"}
)

func at(seconds float64) time.Time { return start.Add(time.Duration(seconds * float64(time.Second))) }

// request is an event about the Deployment web. Its zero members are those of a kubectl patch that succeeded.
type request struct {
	at                                    float64
	user, verb, manager, query, sub, body string
	code                                  int
	name                                  string
}

func (r request) String() string {
	or := func(text, otherwise string) string { return map[bool]string{true: otherwise, false: text}[text == ""] }
	name := or(r.name, "web")
	if r.verb == "deletecollection" {
		name = ""
	}
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","stage":"ResponseComplete","verb":%q,"user":{"username":%q},`+
		`"userAgent":"kubectl/v1.34.3","requestURI":"/apis/apps/v1/namespaces/shop/deployments/web?fieldManager=%s&%s",`+
		`"objectRef":{"apiGroup":"apps","resource":"deployments","namespace":"shop","name":%q,"subresource":%q},`+
		`"responseStatus":{"code":%d},"requestObject":%s,"stageTimestamp":%q}`+"\n",
		or(r.verb, "patch"), r.user, r.manager, r.query, name, r.sub, max(r.code, 200), or(r.body, "null"), at(r.at).Format(time.RFC3339Nano))
}

func finderOf(l *Log) Finder {
	return Finder{Log: l, Kinds: map[object.GroupKind]kube.Resource{object.Deployment: {Plural: "deployments"}}}
}

func writers(l *Log) (names []string) {
	for _, w := range finderOf(l).Writes(web) {
		names = append(names, w.User.String()+" "+w.Manager)
	}
	return names
}

func read(text string) (names, warnings []string, err error) {
	l := NewLog()
	err = l.Read("audit.log", strings.NewReader(text), func(err error) { warnings = append(warnings, err.Error()) })
	return writers(l), warnings, err
}

func TestForms(t *testing.T) {
	one, two := request{at: 1, user: "one", manager: "kubectl-edit"}.String(), request{at: 2, user: "two"}.String()
	both := []string{"one kubectl-edit", "two kubectl"}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(one + two)
	shared := strings.Replace(one, `"one"`, `"admin","extra":{"sessionName":["one"],"accessKeyId":["key"]}`, 1)
	gke := func(user, more, code string) string {
		return `{"protoPayload": {"authenticationInfo": {` + user + `}, "methodName": "io.k8s.apps.v1.deployments.scale.patch",
			"resourceName": "apps/v1/namespaces/shop/deployments/web/scale", "status": {` + code + `},
			"requestMetadata": {"callerSuppliedUserAgent": "kubectl/v1.34.3"}}, "timestamp": "2026-05-04T09:00:01.5Z"` + more + `}`
	}
	aks := func(column func(string) string) string {
		return `[{"TableName": "PrimaryResult", "Verb": "patch", "Stage": "ResponseComplete", "RequestObject": "None", "User": ` +
			column(`{"username":"one"}`) + `, "ResponseStatus": ` + column(`{"code":200}`) + `, "ObjectRef": ` +
			column(`{"resource":"deployments","apiGroup":"apps","namespace":"shop","name":"web"}`) +
			`, "RequestUri": "/x?fieldManager=kubectl-edit", "RequestReceivedTime": "2026-05-04T09:00:01.1234567Z"}]`
	}
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"lines":              {one + two, both},
		"newest first":       {two + one, both},
		"twice":              {one + two + one + two, both},
		"CRLF, BOM and gaps": {"\ufeff" + strings.ReplaceAll(one+"\n"+two, "\n", "\r\n"), both},
		"UTF-16":             {utf16, both},
		"EventList":          {`{"kind": "EventList", "items": [` + one + "," + two + "]}", both},
		"empty":              {`{"items": null} {"events": []} []`, nil},
		"impersonated": {
			strings.Replace(two, `"user"`, `"impersonatedUser":{"username":"bot"},"user"`, 1), []string{"two as bot kubectl"},
		},
		"no change": {fmt.Sprint(
			request{code: 403}, request{code: 409}, request{query: "dryRun=All"}, request{verb: "get"}, request{sub: "status"},
			request{verb: "delete", body: `{"dryRun":["All"]}`}, request{name: "other"},
		) + strings.Replace(one, "ResponseComplete", "RequestReceived", 1), nil},
		"EKS": {
			`{"events": [{"timestamp": 1, "message": "time=1 msg=granted"}, {"timestamp": 2, "message": ` + strconv.Quote(shared) +
				`}], "searchedLogStreams": []}`, []string{"admin (one) kubectl-edit"},
		},
		"EKS, cut off": {
			`{"events": [{"timestamp": 1777885201000, "message": ` + strconv.Quote(one[:strings.Index(one, "null")]+`{"da`) + `}]}`, both[:1],
		},
		"GKE": {"[" + strings.Join([]string{
			gke(`"principalEmail": "one", "authoritySelector": "bot"`, "", ""), gke(`"principalEmail": "refused"`, "", `"code": 7`),
			gke(`"principalEmail": "dry"`, `, "labels": {"command.gke.io/dryRun": "All"}`, ""),
		}, ",") + "]", []string{"one as bot kubectl"}},
		"AKS through az":   {aks(strconv.Quote), both[:1]},
		"AKS with objects": {aks(strings.Clone), both[:1]},
	} {
		got, warnings, err := read(c.text)
		if err != nil || !slices.Equal(append(got, warnings...), c.want) {
			t.Errorf("%s: got %q, %q and %v, want %q", name, got, warnings, err, c.want)
		}
	}
}

func TestBadFiles(t *testing.T) {
	good := request{user: "one", body: `{"data":{"key":"plum-orchard"}}`}.String()
	for text, want := range map[string]string{
		good + "plum-orchard\n" + good:            "audit.log:2: not JSON",
		good + good[:90] + "\n" + good + good:     "audit.log:2: not JSON",
		good + "\n\n" + `{"plum": "orchard"}`:     "audit.log:4: not an audit event",
		good + `{"verb": ["plum-orchard"]}`:       `audit.log:2: not an audit event of the API server, EKS, GKE or AKS: the value at "verb"`,
		"[\n" + good + ",\n7\n]":                  "audit.log:4: not an audit event",
		"\x1f\x8b\x08plum-orchard":                "audit.log:1: not JSON",
		`{"a": "` + strings.Repeat("x", 40<<20):   "audit.log:1: an event is larger",
		`{"a": ` + strings.Repeat("[", 1_000_000): "audit.log:1: not JSON",
	} {
		_, _, err := read(text)
		if text := fmt.Sprint(err); !strings.HasPrefix(text, want) || strings.Contains(text, "orchard") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTornLastLineIsSkippedWhereverItIsCut(t *testing.T) {
	first, second := request{user: "one"}.String(), request{at: 1, user: "two"}.String()
	for n := 1; n < len(second)-1; n++ {
		for _, end := range []string{"", "\n"} {
			got, warnings, err := read(first + second[:n] + end)
			if err != nil || !slices.Equal(append(got, warnings...), []string{"one kubectl", "audit.log:2: " + errTorn.Error()}) {
				t.Fatalf("cut after %q: got %q, %q and %v", second[:n], got, warnings, err)
			}
		}
	}
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := fmt.Sprint(request{body: `{"spec":{"containers":[{"name":"a"}]}}`}, request{at: 1, body: `[{"op":"add","path":"/a/0"}]`})
	for range 3000 {
		damaged := []byte(text)
		for range 1 + random.IntN(3) {
			const bytes = "{}[]\":,\n0x/"
			damaged[random.IntN(len(damaged))] = bytes[random.IntN(len(bytes))]
		}
		l := NewLog()
		if err := l.readSkipping("audit.log", bytes.NewReader(damaged), func(error) {}); err != nil {
			t.Fatalf("%s: %v", damaged, err)
		}
		for _, w := range finderOf(l).Writes(web) {
			w.Fields()
			w.effectOn(Clue{Field: image})
		}
	}
}

func TestNoValueIsKept(t *testing.T) {
	l := logOf(t, request{body: `{"data":{"key":"plum-orchard"}}`}, request{at: 1, body: `[{"op":"add","path":"/a","value":"plum-orchard"}]`})
	if kept := fmt.Sprintf("%+v", l.objects); strings.Contains(kept, "orchard") || !strings.Contains(kept, "key") {
		t.Errorf("the log keeps %s", kept)
	}
}

// A log that has forgotten a write must not name the next best one.
func TestForgettingLeavesAGap(t *testing.T) {
	for _, small := range []limits{{writesOfObject: 10, bytes: 1 << 20}, {writesOfObject: 100, bytes: 5000}} {
		text := request{at: 1, user: "editor", manager: "k9s"}.String()
		for i := range 30 {
			text += request{at: float64(10 + i), user: "other", manager: "k9s"}.String()
		}
		l := NewLog()
		l.limits = small
		if err := l.Read("audit.log", strings.NewReader(text), nil); err != nil {
			t.Fatal(err)
		}
		got := finderOf(l).Match(Clue{Object: web, Since: at(0), Field: image, Owner: &Owner{Manager: "k9s", Time: at(39)}})
		if got.Gap != BeforeLog || !l.Span().Abridged {
			t.Errorf("%v: got %d writes and the gap %q", small, len(got.Writes), got.Gap)
		}
	}
}

func TestFollowerSurvivesRotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit.log")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	add := func(path, text string) {
		file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		must(err)
		_, err = file.WriteString(text)
		must(err)
		must(file.Close())
	}
	line := func(i int) string { return request{at: float64(i), user: strconv.Itoa(i)}.String() }
	add(path, line(1))
	file, err := os.Open(path)
	must(err)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	l, caughtUp, warnings := NewLog(), make(chan struct{}, 100), make(chan error, 100)
	go Follower{l, func() { caughtUp <- struct{}{} }, func(err error) { warnings <- err }}.File(ctx, file)
	await := func(count int) {
		t.Helper()
		for len(writers(l)) != count {
			select {
			case <-caughtUp:
			case <-ctx.Done():
				t.Fatalf("got %q, want %d", writers(l), count)
			}
		}
	}

	await(1)
	add(path, line(2)[:50])
	time.Sleep(2 * PollInterval)
	add(path, line(2)[50:]+"not an event\n"+line(3))
	await(3)
	must(os.Rename(path, path+".1"))
	add(path, line(5)+line(6))
	await(5)
	add(path+".1", line(4)) // Its writer has not opened the new file yet.
	await(6)
	must(os.Truncate(path, 0))
	add(path, line(7))
	await(7)
	clue := Clue{Object: web, Since: at(0), Field: image, Owner: &Owner{Manager: "kubectl", Time: at(7)}}
	if gap := finderOf(l).Match(clue).Gap; gap != SkippedLines {
		t.Errorf("after a truncation, the gap is %q", gap)
	}
	if len(warnings) != 1 || !strings.Contains((<-warnings).Error(), "audit.log:3: not JSON") {
		t.Error("want one warning, about line 3")
	}
}

// endless is a log of some size, in which each line is a patch of another object.
type endless struct {
	left, lines int
	pending     []byte
}

func (e *endless) Read(p []byte) (int, error) {
	if len(e.pending) == 0 {
		if e.left <= 0 {
			return 0, io.EOF
		}
		e.lines++
		body := `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"` + strings.Repeat("x", 300) + `"}]}}}}`
		e.pending = []byte(request{at: float64(e.lines) / 100, user: "editor", name: strconv.Itoa(e.lines), body: body}.String())
		e.left -= len(e.pending)
	}
	n := copy(p, e.pending)
	e.pending = e.pending[n:]
	return n, nil
}

// BenchmarkGigabyte is the worst case, which is a watcher's: every line is a write that is worth keeping.
func BenchmarkGigabyte(b *testing.B) {
	const size = 1 << 30
	b.SetBytes(size)
	for b.Loop() {
		if err := NewLog().Read("audit.log", &endless{left: size}, nil); err != nil {
			b.Fatal(err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
}
