package schema

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

//go:generate go run hull.dev/hull/tools/schemagen

var (
	// Each line is: apiVersion, kind, "cluster" or "namespaced", "on" or "off" by default, definition.
	//go:embed builtin_kinds.txt
	kindTable string
	// Each line is a definition's name and its OpenAPI schema.
	//go:embed builtin_types.txt
	typeTable string
)

// Builtin returns the type of a kind that Kubernetes itself serves, or nil.
func Builtin(apiVersion, kind string) *Type {
	if root := builtinKinds().roots[versionKind{apiVersion, kind}]; root != nil {
		return root()
	}
	return nil
}

// BuiltinAPIs returns each "group/version" and "group/version/Kind" that
// Kubernetes 1.34 serves by default, sorted.
func BuiltinAPIs() []string {
	return slices.Compact(slices.Sorted(slices.Values(builtinKinds().served)))
}

// ClusterScoped reports whether a kind is built in and has no namespace. The
// version does not matter.
func ClusterScoped(apiVersion, kind string) bool {
	return builtinKinds().clusterScoped[groupKind(apiVersion, kind)]
}

func groupKind(apiVersion, kind string) object.GroupKind {
	return object.Ref{APIVersion: apiVersion, Kind: kind}.ID().GroupKind
}

type kindIndex struct {
	roots         map[versionKind]func() *Type
	clusterScoped map[object.GroupKind]bool
	served        []string
}

var builtinKinds = sync.OnceValue(func() kindIndex {
	index := kindIndex{roots: map[versionKind]func() *Type{}, clusterScoped: map[object.GroupKind]bool{}}
	for row := range rows(kindTable) {
		columns := strings.Fields(row)
		apiVersion, kind, scope, served, definition := columns[0], columns[1], columns[2], columns[3], columns[4]
		index.roots[versionKind{apiVersion, kind}] = sync.OnceValue(func() *Type { return newRoot(definition, builtinDefinition) })
		index.clusterScoped[groupKind(apiVersion, kind)] = scope == "cluster"
		if served == "on" {
			index.served = append(index.served, apiVersion, apiVersion+"/"+kind)
		}
	}
	return index
})

var builtinDefinitions = sync.OnceValue(indexDefinitions)

func indexDefinitions() map[string]func() *document.Node {
	index := map[string]func() *document.Node{}
	for row := range rows(typeTable) {
		name, schema, _ := strings.Cut(row, " ")
		index[name] = sync.OnceValue(func() *document.Node { return mustParse(schema) })
	}
	return index
}

func builtinDefinition(name string) *document.Node {
	if parse := builtinDefinitions()[name]; parse != nil {
		return parse()
	}
	return nil
}

// rows returns the lines of a generated table, without the first, which names the generator.
func rows(table string) iter.Seq[string] {
	_, rest, _ := strings.Cut(table, "\n")
	return strings.Lines(rest)
}

// mustParse is for JSON that is part of the program.
func mustParse(text string) *document.Node {
	n, err := document.FromJSON([]byte(text))
	if err != nil {
		panic("schema: " + err.Error() + " in " + text)
	}
	return n
}
