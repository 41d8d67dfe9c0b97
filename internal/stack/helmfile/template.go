package helmfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/data/document"
)

// maxDepth bounds include and tpl, and files that name each other.
const maxDepth = 100

// renderer runs the templates of one folder.
type renderer struct {
	*Machine
	ctx   context.Context
	dir   string
	depth int
}

// limited is an output that a runaway template cannot fill the memory with.
type limited struct{ text strings.Builder }

func (l *limited) Write(p []byte) (int, error) {
	if l.text.Len()+len(p) > document.MaxFileSize {
		return 0, fmt.Errorf("it renders more than the limit of %d MiB", document.MaxFileSize>>20)
	}
	return l.text.Write(p)
}

// render names the template, so that its errors have the file and the line.
func (r *renderer) render(name, text string, data any) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	t := template.New(name).Option("missingkey=error")
	t.Funcs(sprigs()).Funcs(r.functions(t))
	helpers, _ := filepath.Glob(filepath.Join(r.dir, "_*.tpl")) // A folder with such a name has none.
	for _, helper := range helpers {
		definitions, err := r.read(helper)
		if err == nil {
			_, err = t.New(helper).Parse(definitions)
		}
		if err != nil {
			return "", err
		}
	}
	if _, err := t.Parse(text); err != nil {
		return "", err
	}
	return r.execute(t, name, data)
}

func (r *renderer) execute(t *template.Template, name string, data any) (string, error) {
	if r.depth++; r.depth > maxDepth {
		return "", fmt.Errorf("templates nest deeper than the limit of %d", maxDepth)
	}
	defer func() { r.depth-- }()
	var out limited
	err := t.ExecuteTemplate(&out, name, data)
	return out.text.String(), err
}

var sprigs = sync.OnceValue(func() template.FuncMap {
	functions := sprig.TxtFuncMap()
	functions["sprigGet"] = functions["get"]
	return functions
})

func (r *renderer) functions(t *template.Template) template.FuncMap {
	noReferences := func(any) (any, error) {
		return nil, errors.New("hull does not resolve ref+ addresses; use a SOPS file")
	}
	functions := template.FuncMap{
		"include": func(name string, data any) (string, error) { return r.execute(t, name, data) },
		"tpl":     func(text string, data any) (string, error) { return r.render("tpl", text, data) },
		"get":     get, "getOrNil": getOrNil, "setValueAtPath": setValueAtPath, "required": required, "requiredEnv": requiredEnv,
		"toYaml": toYAML, "fromYaml": fromYAML, "fetchSecretValue": noReferences, "expandSecretRefs": noReferences,
		"readFile": func(path string) (string, error) {
			data, err := r.readBytes(within(r.dir, path))
			return string(data), err
		},
		"readDir":        r.files,
		"readDirEntries": func(path string) ([]fs.DirEntry, error) { return r.readDir(within(r.dir, path)) },
		"isFile": func(path string) (bool, error) {
			info, err := r.stat(within(r.dir, path))
			return info != nil && !info.IsDir(), err
		},
		"isDir": func(path string) (bool, error) {
			info, err := r.stat(within(r.dir, path))
			return info != nil && info.IsDir(), err
		},
		"envExec": r.exec,
		"exec": func(program string, args []any, input ...string) (string, error) {
			return r.exec(nil, program, args, input...)
		},
	}
	if err := r.refuse("read the environment or ask the network"); err != nil {
		for _, name := range []string{"env", "expandenv", "requiredEnv", "getHostByName"} {
			functions[name] = func(string) (string, error) { return "", err }
		}
	}
	if r.Variables.NoInsecureFunctions {
		for _, name := range []string{"exec", "envExec", "readFile", "readDir", "readDirEntries"} {
			functions[name] = func(...any) (string, error) { return "", errors.New("HELMFILE_DISABLE_INSECURE_FEATURES forbids it") }
		}
	}
	return functions
}

func (r *renderer) files(dir string) (paths []string, err error) {
	entries, err := r.readDir(within(r.dir, dir))
	for _, entry := range entries {
		if !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func (r *renderer) exec(variables tree, program string, args []any, input ...string) (string, error) {
	c := command{dir: r.dir, program: program, input: strings.Join(input, "")}
	for _, arg := range args {
		c.args = append(c.args, fmt.Sprint(arg))
	}
	for name, value := range variables {
		c.variables = append(c.variables, fmt.Sprint(name, "=", value))
	}
	return r.run(r.ctx, c)
}

// get is get PATH [DEFAULT] MAP. Its error quotes no value.
func get(path string, args ...any) (any, error) {
	if len(args) != 1 && len(args) != 2 {
		return nil, errors.New("it takes a path, perhaps a default, and a map")
	}
	value := args[len(args)-1]
	for key := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		var next reflect.Value
		switch holder := reflect.Indirect(reflect.ValueOf(value)); holder.Kind() {
		case reflect.Map:
			next = holder.MapIndex(reflect.ValueOf(key))
		case reflect.Struct:
			next = holder.FieldByName(key)
		default:
			return nil, fmt.Errorf("%s: what should hold %s is no map", path, key)
		}
		if !next.IsValid() && len(args) == 2 {
			return args[0], nil
		} else if !next.IsValid() {
			return nil, fmt.Errorf("%s: there is no key %s", path, key)
		}
		value = next.Interface()
	}
	return value, nil
}

func getOrNil(path string, holder any) any {
	value, _ := get(path, holder)
	return value
}

func setValueAtPath(path string, value any, into tree) (tree, error) {
	last := strings.LastIndex(path, ".")
	parent, isMap := getOrNil(path[:max(last, 0)], into).(tree)
	if !isMap {
		return nil, fmt.Errorf("%s: what should hold it is no map", path)
	}
	parent[path[last+1:]] = value
	return into, nil
}

func required(message string, value any) (any, error) {
	if text, isText := value.(string); value == nil || isText && text == "" {
		return nil, errors.New(message)
	}
	return value, nil
}

func requiredEnv(name string) (string, error) {
	if value := os.Getenv(name); value != "" {
		return value, nil
	}
	return "", fmt.Errorf("the variable %s is not set", name)
}

func toYAML(value any) (string, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(value)
	return text.String(), err
}

func fromYAML(text string) (value any, err error) {
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return nil, yamlFault("its text", err)
	}
	return copied(value), nil
}

// copied returns a deep copy in which every key is a string. Templates may change the maps that they are given.
func copied(value any) any {
	switch v := value.(type) {
	case tree:
		out := maps.Clone(v)
		for key, inner := range out {
			out[key] = copied(inner)
		}
		return out
	case map[any]any:
		out := tree{}
		for key, inner := range v {
			out[fmt.Sprint(key)] = copied(inner)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, inner := range v {
			out[i] = copied(inner)
		}
		return out
	}
	return value
}
