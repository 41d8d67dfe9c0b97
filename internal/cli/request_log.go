package cli

import (
	"fmt"
	"net/http"
	"time"
)

// requestLog prints a line for each request, for --debug. It leaves out headers and bodies, because they hold secrets.
type requestLog struct {
	next    http.RoundTripper
	console *console
}

func (l requestLog) RoundTrip(request *http.Request) (*http.Response, error) {
	start := time.Now()
	response, err := l.next.RoundTrip(request)
	outcome := fmt.Sprint(err)
	if err == nil {
		outcome = response.Status
	}
	l.console.print(fmt.Sprintf("debug: %s %s: %s in %s", request.Method, request.URL.RequestURI(), outcome,
		time.Since(start).Round(time.Millisecond)))
	return response, err
}
