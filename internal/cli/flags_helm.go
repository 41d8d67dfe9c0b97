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

// helmSwitches are flags of Helm's that speak of what hull does by default.
type helmSwitches struct {
	// undo and cleanUp are nil where they were not given.
	undo, cleanUp *bool
	force         bool
}

// addAlways adds a flag that asks for what hull always does. Its opposite is refused, with the reason.
func addAlways(flags *pflag.FlagSet, name, always string) {
	flags.BoolFunc(name, "has no effect, since "+always, func(text string) error {
		if on, _ := strconv.ParseBool(text); !on && text != "auto" {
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
			addOptionalBool(flags, &h.undo, name, "wait, and undo a failure, which is the default; =false means --no-atomic")
		}
		addOptionalBool(flags, &h.cleanUp, "cleanup-on-fail", "delete what a failed run created; this is part of --atomic")
		flags.BoolVar(&h.force, "force", false, "also remove the fields that were added by hand; no object is deleted")
		addAlways(flags, "server-side", "hull applies on the server")
		addAlways(flags, "force-conflicts", "hull takes the fields that the manifest sets; --ignore leaves some alone")
	})
}

func (h helmSwitches) apply(options *deploy.Options) error {
	if h.undo != nil && *h.undo && options.NoAtomic {
		return usagef("--atomic and --rollback-on-failure cannot go with --no-atomic")
	}
	if h.undo != nil {
		options.NoAtomic = !*h.undo
		options.Wait = options.Wait || *h.undo
	}
	options.Drift.Strict = options.Drift.Strict || h.force
	if h.cleanUp != nil && *h.cleanUp == options.NoAtomic {
		return usagef("hull deletes what a failure has created just if it undoes that failure; drop --cleanup-on-fail")
	}
	return nil
}

// addLabels adds the labels of a release. Helm's records could not hold some.
func addLabels(flags *pflag.FlagSet, labels *map[string]string) {
	flags.FuncP("labels", "l", "label the release with `key=value`,... for hull list --selector; the value null removes one", func(text string) error {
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

// generatedName makes a release's name of a package's address and the time, as Helm does.
func generatedName(address string) string {
	base, _, _ := strings.Cut(path.Base(filepath.ToSlash(address)), ".")
	base, _, _ = strings.Cut(base, ":")
	if release.CheckName(base) != nil {
		base = "chart"
	}
	return fmt.Sprintf("%s-%d", base, time.Now().Unix())
}
