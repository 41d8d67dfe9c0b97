package sandbox

import (
	"bytes"
	"fmt"
	"net/http"
	"os"

	"github.com/go-json-experiment/json"
)

const auditLog = "audit.log"

// auditEvent has those members of an audit.k8s.io/v1 Event that Refusals reads.
type auditEvent struct {
	Verb string `json:"verb"`
	URI  string `json:"requestURI"`
	User struct {
		Name string `json:"username"`
	} `json:"user"`
	Response struct {
		Code int `json:"code"`
	} `json:"responseStatus"`
}

// Refusals returns the requests of a ServiceAccount that got the answer Forbidden, also those that it made as another account.
// A program's own log does not tell, since it may carry on in silence. Only a cluster with real pods keeps an audit log.
func (c *Cluster) Refusals(namespace, account string) ([]string, error) {
	log, err := os.ReadFile(c.path(auditLog))
	if err != nil {
		return nil, err
	}
	var refused []string
	seen := false
	// The server may be in the middle of writing the last line.
	for line := range bytes.Lines(log[:bytes.LastIndexByte(log, '\n')+1]) {
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("read the audit log: %w", err)
		}
		if event.User.Name != "system:serviceaccount:"+namespace+":"+account {
			continue
		}
		seen = true
		if event.Response.Code == http.StatusForbidden {
			refused = append(refused, event.Verb+" "+event.URI)
		}
	}
	if !seen {
		return nil, fmt.Errorf("the ServiceAccount %s/%s has made no request", namespace, account)
	}
	return refused, nil
}
