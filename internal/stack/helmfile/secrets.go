package helmfile

import (
	"context"
	"path/filepath"
	"strings"

	"hull.dev/hull/internal/source/standin"
	"hull.dev/hull/internal/values/sops"
)

// valuesFile is a file of values or patches.
type valuesFile struct {
	path            string
	mustBeEncrypted bool
	// scope is what it sees if it is a template. It is nil for an environment's secrets, which helmfile does not render.
	scope func() scope
}

// renderFunc turns a file's plain text into the text to use.
type renderFunc func(text []byte) ([]byte, error)

func asItIs(text []byte) ([]byte, error) { return text, nil }

// textOf reads a file, decrypts it if SOPS has encrypted it, and then renders it if it is a template.
func (m *Machine) textOf(ctx context.Context, file valuesFile, by referrer) (string, error) {
	text, err := m.read(file.path)
	if err != nil {
		return "", err
	}
	open := sops.Open
	if file.mustBeEncrypted {
		open = sops.MustOpen
	}
	encrypted, err := open(file.path, []byte(text))
	if err != nil {
		return "", err
	}
	render := m.renderFuncFor(withReferrer(ctx, by), file)
	if encrypted != nil {
		data, err := m.decrypt(ctx, encrypted, render, by)
		return string(data), err
	}
	data, err := render([]byte(text))
	return string(data), err
}

func (m *Machine) renderFuncFor(ctx context.Context, file valuesFile) renderFunc {
	if file.scope == nil || !strings.HasSuffix(file.path, templateEnding) {
		return asItIs
	}
	return func(text []byte) ([]byte, error) {
		rendered, err := m.rendererIn(ctx, filepath.Dir(file.path)).render(file.path, string(text), file.scope())
		return []byte(rendered), err
	}
}

// bytesOf is textOf for a file whose bytes become one value. Such a file need not be text, and is never a template.
func (m *Machine) bytesOf(ctx context.Context, path string, by referrer) ([]byte, error) {
	data, err := m.readBytes(path)
	if err != nil {
		return nil, err
	}
	encrypted, err := sops.Open(path, data)
	if encrypted == nil {
		return data, err
	}
	return m.decrypt(ctx, encrypted, asItIs, by)
}

// decrypt returns a file's rendered plain text, and learns its secrets. The second reading gets stand-ins in their place.
func (m *Machine) decrypt(ctx context.Context, f *sops.File, render renderFunc, by referrer) ([]byte, error) {
	f.Address = m.recordedName(f.Name)
	by.note(standin.FileOf(f))
	plain, err := m.Decrypt(ctx, f)
	if err != nil {
		return nil, err
	}
	wantsStandIns := m.actual != nil

	if !f.Opaque {
		m.secrets.LearnTexts(plain.Secrets...)
		if wantsStandIns {
			return render(f.StandIn(nil))
		}
		return render(plain.Text)
	}
	// SOPS has encrypted the file as one text, as it does with a template. Its values can be told apart only after the render.
	text, err := render(plain.Text)
	m.secrets.LearnTexts(sops.SecretsOfOpaque(text)...)
	if wantsStandIns {
		return f.StandIn(text), err
	}
	return text, err
}

// recordedName names a file in records and in stand-ins. It is the same on every machine, and for every ref of a repository.
func (m *Machine) recordedName(path string) string {
	if address := m.Named(path); address != path {
		return address
	}
	if relative, err := filepath.Rel(m.rootDir, path); err == nil {
		return filepath.ToSlash(relative)
	}
	return filepath.Base(path)
}
