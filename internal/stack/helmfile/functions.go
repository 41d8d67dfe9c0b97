package helmfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"go.yaml.in/yaml/v3"

	"hull.dev/hull/internal/sys/parallel"
)

// sprigFunctions are the functions under helmfile's own. Since helmfile has a get of its own, sprig's gets a second name.
var sprigFunctions = sync.OnceValue(func() template.FuncMap {
	functions := sprig.TxtFuncMap()
	functions["sprigGet"] = functions["get"]
	functions["derivePassword"] = remembered(functions["derivePassword"].(derivation))
	refuseCycles(functions)
	return functions
})

type derivation = func(counter uint32, kind, password, user, site string) string

// remembered derives each password once. That is slow by design, and a stack renders its environment again for each file.
func remembered(derive derivation) derivation {
	var known parallel.Memo[string, string]
	return func(counter uint32, kind, password, user, site string) string {
		key := fmt.Sprintf("%d %q", counter, []string{kind, password, user, site})
		derived, _ := known.Get(key, func() (string, error) { return derive(counter, kind, password, user, site), nil })
		return derived
	}
}

// functions returns helmfile's own functions for a template, and errors in place of those that this run forbids.
func (r *renderer) functions(t *template.Template) template.FuncMap {
	functions := template.FuncMap{
		"include": func(name string, data any) (string, error) { return r.execute(t, name, data) },
		"tpl":     func(text string, data any) (string, error) { return r.render("tpl", text, data) },

		"get":            get,
		"getOrNil":       getOrNil,
		"setValueAtPath": setValueAtPath,
		"required":       required,
		"toYaml":         toYAML,
		"fromYaml":       fromYAML,

		"readFile":       r.readFile,
		"readDir":        r.filesIn,
		"readDirEntries": func(path string) ([]fs.DirEntry, error) { return r.readDir(within(r.dir, path)) },
		"isFile":         r.isFile,
		"isDir":          r.isDir,

		"requiredEnv": requiredEnv,
		"exec":        r.exec,
		"envExec":     r.envExec,

		"fetchSecretValue": r.fetchSecretValue,
		"expandSecretRefs": r.expandSecretRefs,
	}
	// The Machine guards files and commands. These functions do not go through it, so they are replaced.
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

func (r *renderer) readFile(path string) (string, error) {
	data, err := r.readBytes(within(r.dir, path))
	return string(data), err
}

func (r *renderer) filesIn(dir string) (paths []string, err error) {
	entries, err := r.readDir(within(r.dir, dir))
	for _, entry := range entries {
		if !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

func (r *renderer) isFile(path string) (bool, error) {
	info, err := r.stat(within(r.dir, path))
	return info != nil && !info.IsDir(), err
}

func (r *renderer) isDir(path string) (bool, error) {
	info, err := r.stat(within(r.dir, path))
	return info != nil && info.IsDir(), err
}

func (r *renderer) exec(program string, args []any, input ...string) (string, error) {
	return r.envExec(nil, program, args, input...)
}

func (r *renderer) envExec(variables tree, program string, args []any, input ...string) (string, error) {
	c := command{dir: r.dir, program: program, input: strings.Join(input, "")}
	for _, arg := range args {
		c.args = append(c.args, fmt.Sprint(arg))
	}
	for name, value := range variables {
		c.variables = append(c.variables, fmt.Sprint(name, "=", value))
	}
	return r.run(r.ctx, c)
}

// get is get PATH [DEFAULT] MAP, where PATH has dots between its keys. Its errors quote no value, which could be secret.
func get(path string, args ...any) (any, error) {
	if len(args) != 1 && len(args) != 2 {
		return nil, errors.New("it takes a path, perhaps a default, and a map")
	}
	hasDefault := len(args) == 2
	value := args[len(args)-1]
	for key := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		var next reflect.Value
		switch parent := reflect.Indirect(reflect.ValueOf(value)); parent.Kind() {
		case reflect.Map:
			next = parent.MapIndex(reflect.ValueOf(key))
		case reflect.Struct:
			next = parent.FieldByName(key)
		default:
			return nil, fmt.Errorf("%s: the parent of %s is not a map", path, key)
		}
		if !next.IsValid() || !next.CanInterface() { // A date is a struct too, but with no exported field.
			if hasDefault {
				return args[0], nil
			}
			return nil, fmt.Errorf("%s: there is no key %s", path, key)
		}
		value = next.Interface()
	}
	return value, nil
}

func getOrNil(path string, from any) any {
	value, _ := get(path, from)
	return value
}

// setValueAtPath changes a map in place. All but the last key of the path must exist.
func setValueAtPath(path string, value any, into tree) (tree, error) {
	lastDot := strings.LastIndex(path, ".")
	parent, isMap := getOrNil(path[:max(lastDot, 0)], into).(tree)
	if !isMap {
		return nil, fmt.Errorf("%s: its parent is not a map", path)
	}
	parent[path[lastDot+1:]] = value
	return withoutCycle(into)
}

func required(message string, value any) (any, error) {
	if value == nil || value == "" {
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

func fromYAML(text string) (any, error) {
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return nil, yamlError("its text", err)
	}
	return copyValue(value), nil
}
