package cli

import (
	"github.com/spf13/pflag"

	"hull.dev/hull/internal/inspect"
)

// scopeFlags are --all, -A and --everything, which make a command work on many releases.
type scopeFlags struct {
	all, allNamespaces, everything bool
}

func (s *scopeFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&s.all, "all", false, "cover every release in the namespace")
	flags.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "cover every release in the cluster")
}

func (s *scopeFlags) registerEverything(flags *pflag.FlagSet) {
	flags.BoolVar(&s.everything, "everything", false,
		"also cover objects in no release: those of kubectl, Argo CD or Flux, and those that no tool applied")
}

func (s scopeFlags) many() bool { return s.all || s.allNamespaces }

// namespaceIn returns the namespace to search, or "" for the whole cluster.
func (s scopeFlags) namespaceIn(c *cluster) string {
	if s.allNamespaces {
		return ""
	}
	return c.namespace
}

func (s scopeFlags) scopeIn(c *cluster) inspect.Scope {
	return inspect.Scope{Namespace: s.namespaceIn(c), Everything: s.everything}
}
