package helmfile

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
)

// Variables are helmfile's environment variables that bear on what is written. A flag beats its variable.
// The others steer its logs, its caches, or programs that hull does not run.
type Variables struct {
	Path, Environment, Namespace, KubeContext string
	// RenderYAML makes every helmfile a template, whatever its ending.
	RenderYAML bool
	// ExplicitSelectors passes selectors on only to the children that set selectorsInherited.
	ExplicitSelectors bool
	// NoInsecureFunctions keeps templates from running commands and reading files.
	NoInsecureFunctions bool
	// Interactive asks for a question before anything is written.
	Interactive bool
	NoColor     bool
}

// ReadVariables reads each as helmfile does, and refuses one that hull cannot honour.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/envvar/const.go.
func ReadVariables(getenv func(string) string) (Variables, error) {
	get := func(name string) string { return getenv("HELMFILE_" + name) }
	if get("GO_YAML_V3") == "false" {
		return Variables{}, errors.New("HELMFILE_GO_YAML_V3=false asks for YAML 1.1, where a value such as no is false; " +
			"hull reads helmfiles only as YAML 1.2, so unset it")
	}
	noInsecure, _ := strconv.ParseBool(get("DISABLE_INSECURE_FEATURES")) // To helmfile, too, any other text is false.
	return Variables{
		Path: get("FILE_PATH"), Environment: get("ENVIRONMENT"), Namespace: get("NAMESPACE"), KubeContext: get("KUBE_CONTEXT"),
		RenderYAML:          get("RENDER_YAML") == "true",
		ExplicitSelectors:   get("EXPERIMENTAL") == "true" || strings.Contains(get("EXPERIMENTAL"), "explicit-selector-inheritance"),
		NoInsecureFunctions: noInsecure,
		Interactive:         get("INTERACTIVE") == "true",
		NoColor:             get("NO_COLOR") == "true",
	}, nil
}

// byVariable says which of the Options a variable has set, and no flag.
type byVariable struct {
	namespace, context bool
}

// Follow takes from the variables what the command line has left open.
func (o *Options) Follow(v Variables) {
	o.Variables = v
	o.byVariable.namespace = o.Namespace == "" && v.Namespace != ""
	o.byVariable.context = o.KubeContext == "" && v.KubeContext != ""
	o.Path = cmp.Or(o.Path, v.Path)
	o.Environment = cmp.Or(o.Environment, v.Environment, defaultEnvironment)
	o.Namespace = cmp.Or(o.Namespace, v.Namespace)
	o.KubeContext = cmp.Or(o.KubeContext, v.KubeContext)
}
