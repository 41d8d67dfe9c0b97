package helmfile

import (
	"fmt"
)

// checkSupported refuses the fields that would change what is deployed, and that hull does not implement.
func (r *Release) checkSupported() error {
	defaults := r.File.state.Defaults
	for _, field := range []struct {
		name string
		used bool
	}{
		{"adopt", r.Adopt != nil},
		{"chartPath", r.ChartPath != ""},
		{"dependencies", r.Dependencies != nil},
		{"env", r.Env != nil},
		{"forceGoGetter", r.ForceGoGetter},
		{"helmDefaults.args", len(defaults.Args) > 0},
		{"helmDefaults.syncArgs", len(defaults.SyncArgs) > 0},
		{"recreatePods", On(r.RecreatePods)},
		{"reuseValues", On(r.ReuseValues)},
		{"transformers", r.Transformers != nil},
		{"updateStrategy", r.UpdateStrategy != ""},
	} {
		if field.used {
			return fmt.Errorf("hull does not support %s", field.name)
		}
	}
	return r.checkValueEntries()
}

// checkAllowed refuses the fields that reach beyond an untrusted checkout.
func (r *Release) checkAllowed() error {
	m := r.File.machine
	switch {
	case r.PostRenderer != "":
		return m.refuse("run the post-renderer " + r.PostRenderer)
	case On(r.EnableDNS):
		return m.refuse("ask the network with enableDNS")
	case len(r.Hooks) > 0 || len(r.File.state.Hooks) > 0:
		return m.refuse("run hooks")
	}
	return nil
}
