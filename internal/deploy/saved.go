package deploy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// PlanFormat is the version of the saved plans that this program writes.
const PlanFormat = 1

// SavedPlan is all that it takes to apply a plan without its package, and to
// tell that it no longer holds. Users keep its JSON, so fields may be added, and
// any other change needs a new format version.
type SavedPlan struct {
	Format    int     `json:"hullPlan"`
	Cluster   Cluster `json:"cluster"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	// Base names the content of the newest revision when the plan was made.
	Base string `json:"base,omitzero"`

	Changed bool            `json:"changed"`
	Package release.Package `json:"package"`
	Content release.Content `json:"content"`

	CreateNamespace bool     `json:"createNamespace,omitzero"`
	TakeOwnership   bool     `json:"takeOwnership,omitzero"`
	ForceReplace    bool     `json:"forceReplace,omitzero"`
	DeleteData      bool     `json:"deleteData,omitzero"`
	Ignore          []string `json:"ignore,omitzero"`
	// Policy is the text of a policy with the entries that were in force.
	Policy string `json:"policy,omitzero"`

	// Shown has a digest of what the plan showed of each object, by group, kind, namespace and name.
	Shown map[string]string `json:"shown"`
}

// Cluster tells one cluster from another.
type Cluster struct {
	Server string `json:"server"`
	// UID is that of kube-system, if the caller may read it. Unlike the address, it is the same from everywhere.
	UID string `json:"uid,omitzero"`
}

func (c Cluster) is(other Cluster) bool {
	if c.UID != "" && other.UID != "" {
		return c.UID == other.UID
	}
	return c.Server == other.Server
}

func (r *run) cluster(ctx context.Context) (Cluster, error) {
	system, err := r.Client.Get(ctx, kube.Namespaces.Ref("", "kube-system"))
	if apierrors.IsForbidden(err) {
		err = nil
	}
	return Cluster{r.Client.Host(), system.UID()}, err
}

// Encode returns the plan's file. It holds the release's secrets.
func (p *SavedPlan) Encode() ([]byte, error) {
	return json.Marshal(p, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// DecodePlan reads a plan's file. Its errors quote nothing of the content.
func DecodePlan(file string, data []byte) (*SavedPlan, error) {
	p := &SavedPlan{}
	text, err := document.Decode(file, data)
	if err != nil {
		return nil, err
	}
	switch err := json.Unmarshal(text, p); {
	case p.Format > PlanFormat:
		return nil, fmt.Errorf("%s is a plan of format %d, and this hull reads up to %d; upgrade hull", file, p.Format, PlanFormat)
	case err != nil || p.Format < 1 || p.Name == "" || p.Shown == nil:
		return nil, fmt.Errorf("%s is not a whole plan; hull plan --out writes one", file)
	}
	return p, nil
}

func (h *history) base() string {
	if h.Newest() == nil {
		return ""
	}
	return fmt.Sprintf("%d/%s", h.Newest().Number, h.Newest().Content.ID)
}

// ErrRequiredAbsent refuses to save a plan that would have to install another release first.
var ErrRequiredAbsent = errors.New("a saved plan cannot install or change the releases that a package requires")

func (c *change) save(ctx context.Context, p plan.Preview) (*SavedPlan, error) {
	if len(c.pendingRequired) > 0 {
		return nil, ErrRequiredAbsent
	}
	cluster, err := c.cluster(ctx)
	o := c.options
	return &SavedPlan{
		Format: PlanFormat, Cluster: cluster, Namespace: c.history.Namespace, Name: c.history.Name, Base: c.history.base(),
		Changed: p.Changed, Package: c.pkg, Content: c.content, Shown: c.shown(),
		CreateNamespace: o.CreateNamespace, TakeOwnership: o.TakeOwnership, ForceReplace: o.ForceReplace, DeleteData: o.DeleteData,
		Ignore: o.Drift.Ignore.Strings(), Policy: o.Drift.Policy.Text(),
	}, err
}

// shown covers what would be done to each object, and the values that it would be done to.
func (c *change) shown() map[string]string {
	options := c.driftOptions()
	uids := map[object.ID]string{}
	for _, step := range c.steps.Only(plan.Delete, plan.Replace) {
		uids[step.Ref.ID()] = step.Running.UID()
	}
	options.Masker = &mask.Masker{Lifted: true}
	var p plan.Preview
	p.Describe(c.steps.Where(func(s *plan.Step) bool { return !s.Bystander }), options, nil, noSources)

	digests := map[string]string{}
	for _, r := range p.Resources {
		id := r.ID()
		hash := sha256.New()
		fmt.Fprintln(hash, r.Action, uids[id])
		for _, f := range r.Fields {
			fmt.Fprintf(hash, "%q %s %s\n", f.Path, f.From, f.To)
		}
		digests[fmt.Sprintf("%s/%s/%s/%s", id.Group, id.Kind, id.Namespace, id.Name)] = fmt.Sprintf("%x", hash.Sum(nil))
	}
	return digests
}

// StaleError means that a saved plan no longer says what would happen.
type StaleError struct {
	Reason string
}

func (e *StaleError) Error() string { return "the plan is stale: " + e.Reason }

// Apply carries out a saved plan. It plans again from the saved content, and goes on only if that comes out as it did.
func (d *Deployer) Apply(ctx context.Context, saved *SavedPlan, options Options) (_ *Result, err error) {
	options.CreateNamespace = saved.CreateNamespace
	options.TakeOwnership = saved.TakeOwnership
	options.ForceReplace = saved.ForceReplace
	options.DeleteData = saved.DeleteData
	if options.Drift.Ignore, err = drift.ParseSelectors(saved.Ignore...); err != nil {
		return nil, err
	}
	policy, err := drift.ParsePolicy("the plan's policy", []byte(saved.Policy))
	if err != nil {
		return nil, err
	}
	options.Drift.Policy, _ = policy.On(time.Now())
	return performDespiteLoss(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		saved.Content.Teach(r.Masker)
		if cluster, err := r.cluster(ctx); err != nil {
			return nil, err
		} else if !cluster.is(saved.Cluster) {
			return nil, &StaleError{"it was made for another cluster, at " + saved.Cluster.Server}
		}
		h, err := r.openToChange(ctx, inspect.Target{Namespace: saved.Namespace, Name: saved.Name}, options)
		if err != nil {
			return nil, err
		}
		if h.base() != saved.Base {
			return nil, &StaleError{fmt.Sprintf("release %s has changed since, and is now at revision %d", h.Name, h.NextNumber()-1)}
		}

		c := r.newDeployment(h, saved.Package, saved.Content, options)
		c.expected = saved.Shown
		r.Client.Expect(slices.Concat(c.content.HookObjects(), c.content.CRDs, c.content.Objects))
		if saved.Changed {
			if err := c.decide(ctx, plan.Make); err != nil {
				return nil, err
			}
			return c.execute(ctx)
		}
		if err := c.decide(ctx, plan.Repair); err != nil {
			return nil, err
		}
		if err := c.checkExpected(); err != nil {
			return nil, err
		}
		return c.confirm(ctx)
	})
}

func (c *change) checkExpected() error {
	if c.expected == nil {
		return nil
	}
	now := c.shown()
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(now)), slices.Sorted(maps.Keys(c.expected))) {
		if parts := strings.SplitN(key+"///", "/", 5); now[key] != c.expected[key] {
			return &StaleError{fmt.Sprintf("%s/%s has changed in the cluster since", parts[1], parts[3])}
		}
	}
	return nil
}
