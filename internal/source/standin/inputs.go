package standin

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
)

// withStandIns returns the inputs for the second render, and whether they differ from the real ones.
func withStandIns(in release.Inputs) (_ release.Inputs, differ bool, err error) {
	in.Overrides, in.Patches = slices.Clone(in.Overrides), slices.Clone(in.Patches)
	for i, o := range in.Overrides {
		if standIn := overrideStandIn(o); standIn != nil {
			if standIn.Failed {
				return in, true, ErrUntraceable
			}
			differ = true
			in.Overrides[i] = values.Override{Flag: o.Flag, Arg: standIn.Arg, Content: standIn.Content}
		}
	}
	for i, p := range in.Patches {
		if standIn := patchStandIn(p); standIn != nil {
			if standIn.Failed {
				return in, true, ErrUntraceable
			}
			differ = true
			in.Patches[i] = release.Patch{File: p.File, Content: standIn.Content, Helmfile: p.Helmfile}
		}
	}
	return in, differ, nil
}

// overrideStandIn returns the override's own stand-in or, if it only lists its secrets, makes one.
// It returns nil for an override that holds no secret.
func overrideStandIn(o values.Override) *values.StandIn {
	switch {
	case o.StandIn != nil || len(o.Secrets) == 0:
		return o.StandIn
	case o.Flag == values.File:
		return standInForFile(o.Arg, o.Content, o.Secrets)
	case o.Flag == values.SetFile:
		return &values.StandIn{Arg: o.Arg, Content: mask.Recorded.Text(o.Arg)}
	}
	key, _, _ := strings.Cut(o.Arg, "=")
	return &values.StandIn{Arg: key + "=" + mask.Recorded.Text(key)}
}

func patchStandIn(p release.Patch) *values.StandIn {
	if p.StandIn != nil || len(p.Secrets) == 0 {
		return p.StandIn
	}
	return standInForFile(p.File, p.Content, p.Secrets)
}

// standInForFile returns a YAML file with a stand-in in place of each of the secrets.
func standInForFile(name, content string, secrets []string) *values.StandIn {
	isSecret := map[string]bool{}
	for _, secret := range secrets {
		isSecret[secret] = true
	}
	documents, err := document.ParseYAML(name, []byte(content), document.Options{Duplicate: func(error) {}})
	replaced := mask.Recorded.Replace(name, document.NewList(documents...), func(text string) bool { return isSecret[text] })
	return &values.StandIn{Arg: name, Content: string(document.JoinYAML(replaced.Items)), Failed: err != nil}
}
