package cli

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	kubelabels "k8s.io/apimachinery/pkg/labels"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
)

// helmSwitches are Helm's flags for what hull does by default. hull takes them so that Helm's command lines work.
type helmSwitches struct {
	// atomic and cleanUp are nil if their flags were not given.
	atomic, cleanUp *bool
	force           bool
}

// addAlways adds a flag of Helm's that asks for what hull always does. Turning it off is an error that says why.
func addAlways(flags *pflag.FlagSet, name, always string) {
	flags.BoolFunc(name, "has no effect, since "+always, func(text string) error {
		on, _ := strconv.ParseBool(text)
		if !on && text != "auto" { // Helm 4 has --server-side=auto.
			return errors.New(always)
		}
		return nil
	})
}

func addOptionalBool(flags *pflag.FlagSet, value **bool, name, usage string) {
	flags.BoolFunc(name, usage, func(text string) error {
		on, err := strconv.ParseBool(text)
		*value = &on
		return err
	})
}

func (h *helmSwitches) register(flags *pflag.FlagSet) {
	rarely(flags, func(flags *pflag.FlagSet) {
		for _, name := range []string{"atomic", "rollback-on-failure"} {
			addOptionalBool(flags, &h.atomic, name, "wait, and undo a failure, which is the default; =false means --no-atomic")
		}
		addOptionalBool(flags, &h.cleanUp, "cleanup-on-fail", "delete what a failed run created; this is part of --atomic")
		flags.BoolVar(&h.force, "force", false, "also remove the fields that were added by hand; no object is deleted")
		addAlways(flags, "server-side", "hull applies on the server")
		addAlways(flags, "force-conflicts", "hull takes the fields that the manifest sets; --ignore leaves some alone")
	})
}

// apply translates the switches into hull's options, and refuses the combinations that hull cannot honour.
func (h helmSwitches) apply(options *deploy.Options) error {
	if h.atomic != nil {
		if *h.atomic && options.NoAtomic {
			return usagef("--atomic and --rollback-on-failure cannot go with --no-atomic")
		}
		options.NoAtomic = !*h.atomic
		options.Wait = options.Wait || *h.atomic
	}
	if h.force {
		options.Drift.Strict = true
	}
	undoesFailure := !options.NoAtomic
	if h.cleanUp != nil && *h.cleanUp != undoesFailure {
		return usagef("--cleanup-on-fail is part of --atomic, and cannot be set differently")
	}
	return nil
}

// addLabels adds --labels. It refuses the labels that Helm reserves for its records, because the release may go
// back to Helm. See https://github.com/helm/helm/blob/v4.3.2/pkg/storage/driver/util.go.
func addLabels(flags *pflag.FlagSet, labels *map[string]string) {
	flags.FuncP("labels", "l",
		"label the release with `key=value`,... for hull list --selector; the value null removes one", func(text string) error {
			given, err := kubelabels.ConvertSelectorToLabelsMap(text)
			if err != nil {
				return err
			}
			for key := range given {
				if slices.Contains(helm.OwnLabels, key) {
					return fmt.Errorf("the label %s is reserved", key)
				}
			}
			*labels = kubelabels.Merge(*labels, given)
			return nil
		})
}

// generatedName makes a release's name from a package's address and the time, as Helm's --generate-name does.
// See NameAndChart in https://github.com/helm/helm/blob/v4.3.2/pkg/action/install.go.
func generatedName(address string) string {
	base, _, _ := strings.Cut(path.Base(filepath.ToSlash(address)), ".")
	base, _, _ = strings.Cut(base, ":")
	if release.CheckName(base) != nil {
		base = "chart"
	}
	return fmt.Sprintf("%s-%d", base, time.Now().Unix())
}
