package sandbox

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
)

//go:embed audit.yaml
var auditPolicy []byte

// prepareAudit returns the API server's flags for its audit log.
func (c *Cluster) prepareAudit() ([]string, error) {
	policy := c.path("audit.yaml")
	c.AuditLog = filepath.Join(c.dir, "audit.log")
	// The server appends, and a directory that outlives the cluster may have the log of an earlier one.
	err := errors.Join(os.WriteFile(policy, auditPolicy, 0o600), os.WriteFile(c.AuditLog, nil, 0o600))
	// With no maximum size, the server would rotate the file under its readers.
	return []string{"--audit-policy-file=" + policy, "--audit-log-path=" + c.AuditLog, "--audit-log-maxsize=100000"}, err
}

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
// A program's own log does not tell, since it may carry on in silence.
func (c *Cluster) Refusals(namespace, account string) ([]string, error) {
	log, err := os.ReadFile(c.AuditLog)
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
