package expr

import (
	"crypto/sha256"
	"fmt"

	"hull.dev/hull/internal/data/document"
)

func randomFunctions() []function {
	family := []function{
		{names: "uuidv4", run: generated(viaSprig("uuidv4"))},
		{names: "randInt", takes: "int int", run: generated(explained(func(c call) (*document.Node, error) {
			return callSprig("randInt", c.int(0), c.int(1))
		}, "the maximum must be above the minimum, by less than 2^63"))},
	}
	for _, name := range []string{"randAlphaNum", "randAlpha", "randNumeric", "randAscii", "randBytes"} {
		family = append(family, function{names: name, takes: "int", run: checked(lengthFits, generated(viaSprig(name)))})
	}
	return family
}

func lengthFits(c call) error {
	if c.int(0) < 0 || c.int(0) > maxRandom {
		return fmt.Errorf("the length must be between 0 and %d", maxRandom)
	}
	return nil
}

// generated lets the host record a function's result, and replay it later.
func generated(generate body) body {
	return checked(argumentsFit, func(c call) (*document.Node, error) {
		// Releases store this key: changing its form would give every release new passwords.
		key := fmt.Sprintf("%s:%x", c.name, sha256.Sum256(document.NewList(c.args...).JSON()))
		return c.scope.host.Generate(key, func() (*document.Node, error) { return generate(c) })
	})
}
