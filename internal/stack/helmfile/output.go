package helmfile

import (
	"cmp"
	"crypto/sha1"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"text/template"
)

// Output says where template is to write, as --output-dir and --output-dir-template do.
// See https://github.com/helmfile/helmfile/blob/v1.5.2/pkg/state/state.go#L4807.
type Output struct {
	dir    string
	layout *template.Template
	// fixed is the folder that the template names before its first part that a helmfile can choose.
	fixed string
}

const defaultLayout = "{{ .OutputDir }}/{{ .State.BaseName }}-{{ .State.AbsPathSHA1 }}-{{ .Release.Name }}"

var outputDirAction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{-?\s*\.OutputDir\s*-?\}\}`) })

// NewOutput parses the two flags. One of them may be empty.
func NewOutput(dir, layout string) (*Output, error) {
	layout = cmp.Or(layout, defaultLayout)
	if dir == "" && strings.Contains(layout, ".OutputDir") {
		return nil, errors.New("it uses .OutputDir, which needs --output-dir")
	}
	parsed, err := template.New("").Option("missingkey=error").Parse(layout)
	if err != nil {
		return nil, err
	}
	o := &Output{dir: strings.TrimRight(dir, string(filepath.Separator)), layout: parsed}
	fixed, _, varies := strings.Cut(outputDirAction().ReplaceAllLiteralString(layout, o.dir), "{{")
	if fixed == "" { // The template starts with a part that varies, so only --output-dir can say where it is to stay.
		fixed = o.dir
	} else if varies {
		fixed = filepath.Dir(fixed)
	}
	o.fixed = filepath.Clean(fixed)
	return o, nil
}

// outputScope is what the template of a folder's name sees.
type outputScope struct {
	OutputDir   string
	State       struct{ BaseName, Path, AbsPath, AbsPathSHA1 string }
	Release     Spec
	Environment environment
}

// FolderOf returns a release's folder, as a path inside top. Nothing in a helmfile can lead out of top.
func (o *Output) FolderOf(r *Release) (top, inside string, err error) {
	f := r.File
	absolute, err := filepath.Abs(f.Path)
	if err != nil {
		return "", "", err
	}
	// helmfile goes into the folder of each file, unless it reads several files of one folder side by side.
	start, path := f.Dir(), filepath.Base(f.Path)
	if f.state.oneOfSeveral {
		start, path = ".", absolute
	}
	if isFetched := f.machine.Named(f.Path) != f.Path; isFetched { // Its folder is in the cache.
		start, path = ".", filepath.Base(f.Path)
		absolute = f.machine.Named(f.Path)
	}

	data := outputScope{OutputDir: o.dir, Release: r.Spec, Environment: r.scope().Environment}
	data.State.BaseName = strings.TrimSuffix(path, filepath.Ext(path))
	data.State.Path, data.State.AbsPath = path, absolute
	data.State.AbsPathSHA1 = fmt.Sprintf("%x", sha1.Sum([]byte(absolute)))[:8]
	var name strings.Builder
	if err := o.layout.Execute(&name, data); err != nil {
		return "", "", fmt.Errorf("--output-dir-template: %w", err)
	}

	top, topErr := filepath.Abs(within(start, o.fixed))
	folder, folderErr := filepath.Abs(within(start, name.String()))
	if err := cmp.Or(topErr, folderErr); err != nil {
		return "", "", err
	}
	inside, err = filepath.Rel(top, folder)
	if err != nil || !filepath.IsLocal(inside) {
		return "", "", fmt.Errorf("its folder %s would be outside %s", name.String(), o.fixed)
	}
	return top, inside, nil
}
