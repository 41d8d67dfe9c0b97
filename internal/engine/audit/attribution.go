package audit

import (
	"slices"
	"strings"
)

// Match is the writes that may have made a change, oldest first.
type Match struct {
	Writes []Write
	Gap    Gap
}

// Gap is why a change may be the work of someone whom the log does not name. It is empty if there is no such reason.
type Gap string

// The gaps.
const (
	BeforeLog Gap = "before-log"
	AfterLog  Gap = "after-log"
	// SkippedLines is for a log that is followed, and had a line that could not be read, or was truncated.
	SkippedLines Gap = "skipped-lines"
	// UnknownSelector is for a request that deleted many objects, and may not have selected this one.
	UnknownSelector Gap = "unknown-selector"
)

// Attribution says who made a change. It has a User or Candidates or, if the log names nobody, neither. Its JSON is a public format.
type Attribution struct {
	User       *User  `json:"user,omitzero"`
	Candidates []User `json:"candidates,omitzero"`
	Gap        Gap    `json:"gap,omitzero"`
}

// Attribution names the users of the writes.
func (m Match) Attribution() Attribution {
	var users []User
	for _, w := range m.Writes {
		if !slices.Contains(users, w.User) {
			users = append(users, w.User)
		}
	}
	if len(users) == 1 && m.Gap == "" {
		return Attribution{User: &users[0]}
	}
	return Attribution{Candidates: users, Gap: m.Gap}
}

// Who says it in words, with "or" between the candidates. It is empty if the log names nobody.
func (a Attribution) Who() string {
	if a.User != nil {
		return a.User.String()
	}
	var names []string
	for _, user := range a.Candidates {
		names = append(names, user.String())
	}
	switch a.Gap {
	case BeforeLog:
		names = append(names, "someone before the audit log begins")
	case AfterLog:
		names = append(names, "someone after the audit log ends")
	case SkippedLines:
		names = append(names, "someone in a part of the audit log that was lost")
	case UnknownSelector:
		names = append(names, "someone else")
	}
	return strings.Join(names, " or ")
}
