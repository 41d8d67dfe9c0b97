package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sys/parallel"
)

// Need is a verb that a run will use on an object.
type Need struct {
	Verb string
	Ref  object.Ref
}

// PermissionError names what the caller may not do.
type PermissionError struct {
	Lacking []string
}

func (e *PermissionError) Error() string {
	return "missing permission to " + strings.Join(e.Lacking, ", and to ")
}

// CheckPermissions returns a *PermissionError with every permission that is lacking, so that a run does not fail half way for one.
func CheckPermissions(ctx context.Context, client *kube.Client, needs []Need) error {
	names := map[kube.Permission][]string{}
	for _, need := range needs {
		resource, err := client.Resolve(ctx, need.Ref.APIVersion, need.Ref.Kind)
		if kube.Fatal(err) {
			return err
		}
		if err != nil { // The write will report this, and name the object.
			continue
		}
		p := kube.Permission{Verb: need.Verb, Group: need.Ref.ID().Group, Resource: resource.Plural, Namespace: need.Ref.Namespace}
		names[p] = append(names[p], need.Ref.Name)
	}

	permissions := slices.Collect(maps.Keys(names))
	allowed := make([]bool, len(permissions))
	err := parallel.Each(permissions, func(i int, p kube.Permission) (err error) {
		allowed[i], err = allowedForAll(ctx, client, p, names[p])
		return err
	})
	if isRefusal(err) { // A cluster that will not say is no reason to stop, since the write itself will tell.
		return nil
	}
	if err != nil {
		return err
	}

	var lacking []string
	for i, p := range permissions {
		if !allowed[i] {
			lacking = append(lacking, describePermission(p))
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	slices.Sort(lacking)
	return &PermissionError{lacking}
}

// allowedForAll asks once for the whole resource. Only if that is denied does it ask for each name, since a role may list resourceNames.
func allowedForAll(ctx context.Context, client *kube.Client, p kube.Permission, names []string) (bool, error) {
	allowed, err := client.Allowed(ctx, p)
	if allowed || err != nil {
		return allowed, err
	}
	for _, name := range names {
		p.Name = name
		allowed, err := client.Allowed(ctx, p)
		if !allowed {
			return false, err
		}
	}
	return true, nil
}

func describePermission(p kube.Permission) string {
	text := p.Verb + " " + strings.TrimSuffix(p.Resource+"."+p.Group, ".")
	if p.Namespace == "" {
		return text + " in the cluster"
	}
	return fmt.Sprintf("%s in namespace %s", text, p.Namespace)
}
