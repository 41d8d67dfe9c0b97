package render

import (
	"errors"
	"os"
	"regexp"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/hullpkg/expr"
)

// A host implements expr.Host for one render. It caches lookups and files, so that each is read only once.
type host struct {
	*renderer
	lookups   map[[4]string]*document.Node
	fileNames func() ([]string, error)
	texts     map[string]term
}

func (h *host) Include(name string, scope *expr.Scope) (string, error) {
	partial, err := h.enter(name, nil)
	if err != nil {
		return "", err
	}
	defer h.leave()
	return h.asText(partial, scope)
}

func (h *host) Tpl(text string, scope *expr.Scope) (string, error) {
	t := h.texts[text]
	if t == nil {
		var err error
		if t, err = h.compileTpl(text); err != nil {
			return "", err
		}
		h.texts[text] = t
	}
	return h.asText(t, scope)
}

var directiveKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(^|[-{,])\s*["']?\$(if|switch|each|include)["']?:\s`)
})

// compileTpl reads text as YAML only if it has a directive. Any other text,
// such as a configuration file, must keep its comments and its layout.
func (h *host) compileTpl(text string) (term, error) {
	const file = "tpl text"
	if err := h.output.spend(nodeCost + len(text)); err != nil {
		return nil, err
	}
	if directiveKey().MatchString(text) {
		c, documents, err := parse(file, []byte(text), h.output)
		if err != nil {
			return nil, err
		}
		if len(documents) != 1 {
			return nil, errors.New("text with directives must be one YAML document")
		}
		return c.compile(documents[0])
	}
	m, err := maskText(file, text)
	if err != nil {
		return nil, err
	}
	c := newCompiler(file, m, h.output)
	return c.compileText(string(m.text), place{c.origin, 1})
}

func (h *host) asText(t term, scope *expr.Scope) (string, error) {
	res, err := h.slot(t, scope)
	if err != nil {
		return "", err
	}
	if res.node == nil || res.node.IsScalar() {
		return res.node.GetText(), nil
	}
	if res.node.HasBytes() {
		return "", expr.ErrNotText
	}
	return string(res.node.YAML()), nil
}

func (h *host) Lookup(apiVersion, kind, namespace, name string) (*document.Node, error) {
	call := [4]string{apiVersion, kind, namespace, name}
	found, asked := h.lookups[call]
	if asked || h.in.Lookup == nil {
		return found, nil
	}
	found, err := h.in.Lookup(apiVersion, kind, namespace, name)
	if err == nil && found != nil {
		err = h.spendOn(found)
	}
	if err != nil {
		return nil, err
	}
	h.lookups[call] = found
	return found, nil
}

func (h *host) File(path string) (data []byte, found bool, err error) {
	if cached, ok := h.files[path]; ok {
		return cached, true, nil
	}
	data, found, err = h.content.ReadFile(path)
	if !found {
		return nil, false, err
	}
	h.files[path] = data
	return data, true, h.output.spend(len(data))
}

func (h *host) FileNames() ([]string, error) { return h.fileNames() }

func (h *host) Getenv(name string) (string, error) {
	if !h.in.AllowEnv {
		return "", errors.New("templates may read the environment only with HULL_RENDER_ENV=1, and never in the controller")
	}
	return os.Getenv(name), nil
}

func (h *host) Read(_ string, value *document.Node) { h.reads = append(h.reads, inputsOf(value)...) }

func (h *host) Spend(units int) error { return h.computed.spend(1 + units) }
