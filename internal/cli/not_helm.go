package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hull.dev/hull/internal/source/fetch/signature"
)

const writesNothing = "it changes nothing that template prints, in Helm either; drop it"

// helmOnly says what to type in place of each flag of Helm's that hull does not take.
// A test checks that docs/reference/helm.md lists them too.
var helmOnly = map[string]string{
	"pass-credentials": "hull sends credentials only to the host that they are for; add that other host as a repository of its own",
	"name-template":    "give the name itself, or pass --generate-name",
	"starter":          "copy the starter's folder",
	"template":         "use version --short, or get metadata -o json",
	"max-col-width":    "hull cuts no column; drop it",
	"no-update":        "Helm ignores it too; drop it",
	"recreate-pods":    "follow the rollback with kubectl rollout restart",
	"validate":         "hull plan has the server check the objects, and --dry-run=server lets templates see the cluster",
}

// ignoredByTemplate are the flags that helm template inherits from helm install, and does nothing with. l is short for labels.
var ignoredByTemplate = []string{
	"atomic", "create-namespace", "description", "disable-openapi-validation", "force", "force-conflicts",
	"force-replace", "hide-notes", "l", "labels", "render-subchart-notes", "replace", "rollback-on-failure",
	"server-side", "take-ownership", "timeout", "wait", "wait-for-jobs",
}

// InsteadOfFlag says what to type in place of a flag of Helm's or helmfile's that a command lacks, or nothing.
func InsteadOfFlag(cmd *cobra.Command, flag string) string {
	if isStackCommand(cmd) && helmfileOnly[flag] != "" {
		return helmfileOnly[flag]
	}
	if cmd.Name() == "template" && slices.Contains(ignoredByTemplate, flag) {
		return writesNothing
	}
	if strings.HasPrefix(flag, "certificate-") { // These are cosign's flags for keyless signatures.
		return signature.ErrKeyless.Error()
	}
	return helmOnly[flag]
}

// helmCommands says what to type in place of the commands of Helm's, and of its diff plugin, that hull lacks.
var helmCommands = map[string]string{
	"diff upgrade":  "hull plan RELEASE PACKAGE takes the values of an upgrade, and shows what it would change",
	"diff rollback": "hull rollback RELEASE REVISION --dry-run names what would change",
	"diff revision": "hull diff RELEASE --revisions 1,2 shows the fields, values and hooks that differ",
	"plugin":        "hull has no plugins: hull plan does the work of helm-diff, and --post-renderer takes any program",
	"search hub":    "search on artifacthub.io, and then use hull repo add",
}

// insteadOfCommand says what to type in place of a command of Helm's or helmfile's that hull lacks, or nothing.
// It runs before the flags are parsed, because an unknown flag of that command would otherwise be the error.
func insteadOfCommand(root *cobra.Command, args []string) string {
	cmd, rest, _ := root.Find(args)
	for _, word := range rest {
		typed := strings.TrimPrefix(cmd.CommandPath()+" "+word, root.Name()+" ")
		advice := cmp.Or(helmCommands[typed], helmfileCommands[typed])
		if advice == "" {
			continue
		}
		// In "hull diff upgrade", the last word may also be a path to compare.
		if _, err := os.Stat(word); err != nil || cmd.HasSubCommands() {
			return advice
		}
	}
	return ""
}
