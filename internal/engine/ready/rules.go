package ready

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Rule says in CEL when the objects of a kind are ready. It has the form of an item of Flux's healthCheckExprs:
// https://github.com/fluxcd/pkg/blob/e2cfd1a2d1815a81b3e77ef750e6528282ccccd6/apis/kustomize/kustomize_types.go
// Its JSON is a public format.
type Rule struct {
	// APIVersion names the group. Its version does not count.
	APIVersion string `json:"apiVersion"`
	// Kind is empty in a rule for all kinds of the group that have none of their own.
	Kind string `json:"kind,omitzero"`

	// The expressions are tried in this order, and only Current is required. If none is true, the object is in progress.
	InProgress string `json:"inProgress,omitzero"`
	Failed     string `json:"failed,omitzero"`
	Current    string `json:"current"`
}

func (r Rule) groupKind() object.GroupKind {
	return object.Ref{APIVersion: r.APIVersion, Kind: r.Kind}.ID().GroupKind
}

// subject names what the rule is for, in a message.
func (r Rule) subject() string {
	if r.Kind == "" {
		return document.Printable("all kinds of " + r.APIVersion)
	}
	return document.Printable(r.Kind)
}

// Rules are the user's compiled rules. The zero value has none. They are safe for concurrent use.
type Rules struct {
	list   []Rule
	byKind map[object.GroupKind]*compiledRule
}

// ParseRules compiles the list under health in a policy's file. An absent list has no rules.
func ParseRules(list *document.Node) (Rules, error) {
	if !list.IsZero() && !list.Is(document.List) {
		return Rules{}, document.Errorf(list.Position(), "health holds a list of rules")
	}
	var rules Rules
	for _, written := range list.Elements() {
		rule, err := parseRule(written)
		if err != nil {
			return Rules{}, err
		}
		key, err := rules.add(rule, fmt.Sprintf("the rule at %s", written.Position()))
		if err != nil {
			return Rules{}, &document.Error{At: cmp.Or(written.Get(key), written).Position(), Err: err}
		}
	}
	return rules, nil
}

// NewRules compiles rules that come from no file. An error names the rule by its index.
func NewRules(list []Rule) (Rules, error) {
	var rules Rules
	for i, rule := range list {
		_, err := rules.add(rule, "the rule for "+rule.subject())
		if err != nil {
			return Rules{}, fmt.Errorf("health[%d]: %w", i, err)
		}
	}
	return rules, nil
}

// List returns the rules as they were written, for [NewRules].
func (r Rules) List() []Rule { return slices.Clone(r.list) }

func parseRule(n *document.Node) (Rule, error) {
	const keys = "apiVersion, kind, inProgress, failed and current"
	if !n.Is(document.Map) {
		return Rule{}, document.Errorf(n.Position(), "a rule is a map with the keys %s", keys)
	}
	var rule Rule
	fields := map[string]*string{
		"apiVersion": &rule.APIVersion, "kind": &rule.Kind,
		"inProgress": &rule.InProgress, "failed": &rule.Failed, "current": &rule.Current,
	}
	for _, f := range n.Entries() {
		field := fields[f.Key]
		switch {
		case field == nil:
			return Rule{}, document.Errorf(f.Value.Position(), "a rule has no field %q, but %s", f.Key, keys)
		case !f.Value.IsScalar():
			return Rule{}, document.Errorf(f.Value.Position(), "%s must be one text; put it in quotes", f.Key)
		}
		*field = f.Value.Text
	}
	return rule, nil
}

// add compiles a rule, which messages will call by that name. With an error, it returns the key that is wrong.
func (r *Rules) add(rule Rule, name string) (key string, err error) {
	if !isAPIVersion(rule.APIVersion) {
		return "apiVersion", errors.New("a rule needs an apiVersion with a group and a version, such as cert-manager.io/v1")
	}
	if rule.Kind != "" && !isKind(rule.Kind) {
		return "kind", fmt.Errorf("%q cannot be a kind: name one, such as Certificate, or leave kind out for all of the group", rule.Kind)
	}
	if other := r.byKind[rule.groupKind()]; other != nil {
		return "kind", fmt.Errorf("this is a second rule for %s, after %s", rule.subject(), other.name)
	}
	compiled, key, err := compileRule(rule, name)
	if err != nil {
		return key, err
	}
	compiled.isOwn = true
	if r.byKind == nil {
		r.byKind = map[object.GroupKind]*compiledRule{}
	}
	r.byKind[rule.groupKind()] = compiled
	r.list = append(r.list, rule)
	return "", nil
}

// isAPIVersion refuses a group with no version, which would be read as a version of the core group and match the wrong objects.
func isAPIVersion(text string) bool {
	parts := strings.Split(text, "/")
	isGroupAndVersion := len(parts) == 2 && !slices.Contains(parts, "")
	return isGroupAndVersion || text == "v1"
}

// isKind refuses what no CRD may define, such as *, since that rule would silently match nothing.
func isKind(text string) bool { return len(validation.IsDNS1035Label(strings.ToLower(text))) == 0 }

// ruleFor returns the rule for the object's kind, or else for its group, or nil.
func (r Rules) ruleFor(o object.Object) *compiledRule {
	kind := o.ID().GroupKind
	return cmp.Or(r.byKind[kind], r.byKind[object.GroupKind{Group: kind.Group}])
}

// compiledRule is a rule that is ready to run.
type compiledRule struct {
	name string
	// isOwn says that the rule is the user's.
	isOwn bool
	// checks are in the order in which they are tried.
	checks []check
}

// check is one expression of a rule, and the state of an object of which it is true.
type check struct {
	key, text string
	state     State
	program   expression
}

// compileRule returns, with an error, the key that is wrong.
func compileRule(rule Rule, name string) (_ *compiledRule, key string, err error) {
	if strings.TrimSpace(rule.Current) == "" {
		return nil, "current", errors.New("a rule needs current, the expression that says when an object is ready")
	}
	compiled := &compiledRule{name: name}
	for _, c := range []check{
		{key: "inProgress", text: rule.InProgress, state: Progressing},
		{key: "failed", text: rule.Failed, state: Failed},
		{key: "current", text: rule.Current, state: Ready},
	} {
		if c.text == "" {
			continue
		}
		c.program, err = compileExpression(c.text)
		if err != nil {
			return nil, c.key, fmt.Errorf("%s: %w", c.key, err)
		}
		compiled.checks = append(compiled.checks, c)
	}
	return compiled, "", nil
}

// judge runs the rule as Flux does, which looks at status.observedGeneration before any expression:
// https://github.com/fluxcd/pkg/blob/e2cfd1a2d1815a81b3e77ef750e6528282ccccd6/runtime/cel/status_evaluator.go
func (c *compiledRule) judge(o object.Object) (State, string) {
	if why := whyNotCurrent(o); why != "" {
		return Progressing, why
	}
	return c.evaluate(o)
}

// evaluate returns the state that the first true expression stands for.
func (c *compiledRule) evaluate(o object.Object) (State, string) {
	fields := variablesOf(o)
	var absent error
	for _, check := range c.checks {
		isTrue, err := check.program.isTrue(fields)
		_, isAbsent := errors.AsType[absentError](err)
		switch {
		case isAbsent && check.state == Ready:
			absent = err
		case isAbsent:
		case err != nil:
			return Unknown, fmt.Sprintf("%s cannot be evaluated: %s: %v", c.name, check.key, err)
		case isTrue && check.state == Ready:
			return Ready, ""
		case isTrue:
			return check.state, cmp.Or(ownMessage(o), fmt.Sprintf("%s is true in %s", check.key, c.name))
		}
	}
	current := c.checks[len(c.checks)-1]
	if o.Get("status").IsZero() && strings.Contains(current.text, "status") {
		return Progressing, "has no status yet"
	}
	notTrue := "current is not true in " + c.name
	if absent != nil && c.isOwn { // The field may be misspelt.
		return Progressing, join("; ", ownMessage(o), notTrue+": "+absent.Error())
	}
	return Progressing, cmp.Or(ownMessage(o), notTrue)
}

// whyNotCurrent says why an object's status is not to be judged yet, or returns "". Like Flux, it takes
// only a number for an observedGeneration, since one that is a string may be a hash.
func whyNotCurrent(o object.Object) string {
	if o.Terminating() {
		return o.Deletion()
	}
	observed, isReported := o.Get("status", "observedGeneration").Int()
	generation, hasGeneration := o.Get("metadata", "generation").Int()
	canCompare := isReported && hasGeneration
	if canCompare && observed != generation {
		return unseen(o)
	}
	return ""
}
