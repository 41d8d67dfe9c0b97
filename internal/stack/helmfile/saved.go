package helmfile

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/data/document"
)

// Saved is a stack as it was read, with all but its charts and values: enough to apply a saved plan in order, and with
// its hooks. It is a part of that plan's file, so members may be added, and any other change needs a new format version.
type Saved struct {
	Files   []savedFile `json:"files"`
	Skipped []string    `json:"skipped,omitzero"`
	// Secrets are the secret texts in the files, for the masker.
	Secrets []string `json:"secrets,omitzero"`
}

type savedFile struct {
	Path string `json:"path"`
	// Context is the environment's.
	Context string `json:"context,omitzero"`
	// State is the YAML of a [savedState]. It has helmfile's own names, and keeps the types of the state values.
	State string `json:"state"`
}

type savedState struct {
	Namespace   string         `yaml:"namespace,omitempty"`
	KubeContext string         `yaml:"kubeContext,omitempty"`
	Chart       string         `yaml:"chart,omitempty"`
	Hooks       []Hook         `yaml:"hooks,omitempty"`
	Environment environment    `yaml:"environment,omitempty"`
	Releases    []savedRelease `yaml:"releases"`
}

type savedRelease struct {
	At       string `yaml:"at"`
	Enabled  bool   `yaml:"enabled"`
	Selected bool   `yaml:"selected"`
	Spec     Spec   `yaml:"spec"`
}

// Save returns the stack with just the chosen releases selected.
func (s *Stack) Save(chosen []*Release) (Saved, error) {
	saved := Saved{Skipped: s.Skipped}
	for _, f := range s.Files {
		text, err := toYAML(f.savedState(chosen))
		if err != nil {
			return saved, err
		}
		parsed, err := document.ParseYAML(f.Path, []byte(text), document.Options{})
		if err != nil {
			return saved, err
		}
		saved.Files = append(saved.Files, savedFile{Path: f.Path, Context: f.context, State: text})
		saved.Secrets = append(saved.Secrets, f.machine.secrets.FoundIn(parsed...)...)
	}
	return saved, nil
}

func (f *File) savedState(chosen []*Release) savedState {
	saved := savedState{Namespace: f.state.Namespace, KubeContext: f.state.KubeContext, Chart: f.state.Chart, Hooks: f.state.Hooks}
	for _, r := range f.Releases {
		spec := r.Spec
		selected := slices.Contains(chosen, r)
		if !selected {
			spec.Hooks = nil
		}
		if len(spec.Hooks) == 0 { // A hook's templates see all the fields of their release.
			spec = spec.withoutInputs()
		}
		saved.Releases = append(saved.Releases, savedRelease{At: r.At, Enabled: r.Enabled, Selected: selected, Spec: spec})
	}
	if saved.hasHooks() { // Nothing else reads the state values again, and they may hold other releases' secrets.
		saved.Environment = f.env
	}
	return saved
}

// withoutInputs leaves out what has gone into a release's render.
func (s Spec) withoutInputs() Spec {
	s.Inherit = nil
	s.Values, s.ValuesTemplate, s.Secrets = nil, nil, nil
	s.Set, s.SetTemplate, s.SetString = nil, nil, nil
	s.MergePatches, s.JSONPatches = nil, nil
	return s
}

func (s savedState) hasHooks() bool {
	return len(s.Hooks) > 0 || slices.ContainsFunc(s.Releases, func(r savedRelease) bool { return len(r.Spec.Hooks) > 0 })
}

// Restore returns the stack again. Its releases cannot be opened.
func (s Saved) Restore(machine *Machine) (*Stack, error) {
	stack := &Stack{Skipped: s.Skipped}
	for _, file := range s.Files {
		var saved savedState
		if err := yaml.Unmarshal([]byte(file.State), &saved); err != nil {
			return nil, yamlError("the plan's copy of "+file.Path, err)
		}
		if err := machine.checkHooksCanRun(file.Path, saved); err != nil {
			return nil, err
		}
		f := &File{
			Path: file.Path, stack: stack, machine: machine, env: saved.Environment, context: file.Context,
			state: &state{Namespace: saved.Namespace, KubeContext: saved.KubeContext, Chart: saved.Chart, Hooks: saved.Hooks},
		}
		for _, written := range saved.Releases {
			r := &Release{Spec: written.Spec, File: f, Enabled: written.Enabled, Selected: written.Selected}
			r.At = written.At
			r.Alternative = Place{Context: r.Context(), Namespace: r.Namespace} // The plan has checked the other place.
			f.Releases = append(f.Releases, r)
		}
		stack.Files = append(stack.Files, f)
	}
	return stack, nil
}

// checkHooksCanRun refuses a plan before its first write, if its hooks would not find the scripts beside their file.
func (m *Machine) checkHooksCanRun(path string, saved savedState) error {
	if !saved.hasHooks() {
		return nil
	}
	if err := m.refuse("run hooks"); err != nil {
		return err
	}
	info, err := m.stat(path)
	if err == nil && info == nil {
		return fmt.Errorf("the plan has hooks that run beside %s, which is not here; apply it in the folder where it was made", path)
	}
	return err
}
