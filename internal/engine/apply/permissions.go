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

// Need is a verb on an object.
type Need struct {
	Verb string
	Ref  object.Ref
}

// CheckPermissions names every permission that is lacking. It asks once for
// each verb, kind and namespace, and by name only where that is denied.
func CheckPermissions(ctx context.Context, client *kube.Client, needs []Need) error {
	names := map[kube.Permission][]string{}
	for _, need := range needs {
		resource, err := client.Resolve(ctx, need.Ref.APIVersion, need.Ref.Kind)
		if kube.Fatal(err) {
			return err
		} else if err != nil { // The write says so, and names the object.
			continue
		}
		p := kube.Permission{Verb: need.Verb, Group: need.Ref.ID().Group, Resource: resource.Plural, Namespace: need.Ref.Namespace}
		names[p] = append(names[p], need.Ref.Name)
	}

	permissions := slices.Collect(maps.Keys(names))
	lacking := make([]string, len(permissions))
	err := parallel.Each(permissions, func(i int, p kube.Permission) error {
		allowed, err := client.Allowed(ctx, p)
		if allowed || err != nil {
			return err
		}
		for _, p.Name = range names[permissions[i]] {
			if allowed, err = client.Allowed(ctx, p); !allowed {
				lacking[i] = describe(p)
				break
			}
		}
		return err
	})
	if kube.Fatal(err) {
		return err
	}
	// A cluster that will not say is no reason to stop: the write itself will tell.
	lacking = slices.DeleteFunc(lacking, func(text string) bool { return text == "" })
	if err != nil || len(lacking) == 0 {
		return nil
	}
	slices.Sort(lacking)
	return &PermissionError{lacking}
}

// PermissionError names what the caller may not do.
type PermissionError struct {
	Lacking []string
}

func (e *PermissionError) Error() string {
	return "missing permission to " + strings.Join(e.Lacking, ", and to ")
}

func describe(p kube.Permission) string {
	text := p.Verb + " " + strings.TrimSuffix(p.Resource+"."+p.Group, ".")
	if p.Namespace == "" {
		return text + " in the cluster"
	}
	return fmt.Sprintf("%s in namespace %s", text, p.Namespace)
}
