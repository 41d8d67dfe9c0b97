package helmfile

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// untrusted makes a checkout the working directory, and returns the options to read its helmfile.
// The folder beside it has the file private.yaml, and the checkout's link away leads there.
func untrusted(t *testing.T, helmfile string) Options {
	t.Helper()
	dir := filepath.Join(files{
		"checkout/helmfile.yaml.gotmpl": helmfile, "checkout/.git/private.yaml": "a: b", "checkout/env/own.yaml": "a: b", "beside/private.yaml": "a: b",
	}.Write(t), "checkout")
	t.Chdir(dir)
	for link, target := range map[string]string{"away": "../beside", "repo": ".git"} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	return Options{Machine: confinedTo(t, dir)}
}

func confinedTo(t testing.TB, dir string) *Machine {
	t.Helper()
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	m := newMachine()
	m.Checkout = root
	return m
}

func TestAnUntrustedCheckoutIsConfined(t *testing.T) {
	release := func(fields string) string { return "releases: [{name: a, " + fields + "}]" }
	const outside, beyond = "which is outside it", "may not read the environment or ask the network"
	for text, want := range map[string]string{
		`{{ exec "touch" (list "ran") }}`:         "may not run touch",
		`{{ envExec dict "touch" (list "ran") }}`: "may not run touch",
		`{{ env "HOME" }}`:                        beyond,
		`{{ expandenv "$HOME" }}`:                 beyond,
		`{{ requiredEnv "HOME" }}`:                beyond,
		`{{ getHostByName "127.0.0.1" }}`:         beyond,
		`{{ readFile "../beside/private.yaml" }}`: outside,
		`{{ readDir ".." }}`:                      outside,
		`{{ isFile "../beside/private.yaml" }}`:   outside,
		`{{ readFile "away/private.yaml" }}`:      "path escapes",
		`{{ readFile ".git/private.yaml" }}`:      "may not read .git/private.yaml",
		`{{ readFile "repo/private.yaml" }}`:      "may not read .git/private.yaml",
		`values: [../beside/*.yaml]`:              outside,
		`bases: [../beside/private.yaml]`:         outside,
		`lockFilePath: ../beside/private.yaml`:    outside,

		release(`chart: ../beside`):                                           outside,
		release(`chart: "git::../beside"`):                                    "may not read a repository on this machine",
		release(`chart: ./c, set: [{name: a, file: ../beside/private.yaml}]`): outside,
		release(`chart: ./c, postRenderer: touch`):                            "may not run the post-renderer touch",
		release(`chart: ./c, enableDNS: true`):                                "may not ask the network",
		release(`chart: ./c, hooks: [{command: touch, args: [ran]}]`):         "may not run hooks",

		"repositories: [{name: r, url: 'git::../beside'}]\n" + release(`chart: r/a`):                             "may not read a repository on this machine",
		"repositories: [{name: r, url: charts.test, keyFile: ../beside/private.yaml}]\n" + release(`chart: r/a`): outside,
	} {
		t.Run(text, func(t *testing.T) {
			checkError(t, open(t, untrusted(t, text)), want)
			if exists("ran") {
				t.Error("a command ran")
			}
		})
	}
}

func TestAnUntrustedRepositoryGetsNoLogin(t *testing.T) {
	t.Setenv("R_PASSWORD", "from-variable")
	stack, err := Load(t.Context(), untrusted(t, "repositories: [{name: r, url: charts.test}]\nreleases: [{name: a, chart: r/a}]"))
	if err != nil {
		t.Fatal(err)
	}
	if address, err := stack.Files[0].Releases[0].Address(); err != nil || address.Repository.Password != "" {
		t.Errorf("got %+v and %v", address, err)
	}
}

func TestAnUntrustedGlobListsOnlyTheCheckout(t *testing.T) {
	// The second also has a match in the checkout, which must not pass for all of them.
	for _, pattern := range []string{"aw*/*", "*/*.yaml"} {
		checkError(t, open(t, untrusted(t, "values: ['"+pattern+"']")), pattern+", which leads out of it")
	}
	for _, pattern := range []string{".gi*/*", "rep*/*"} {
		checkError(t, open(t, untrusted(t, "values: ['"+pattern+"']")), pattern+" does not exist")
	}
	m := untrusted(t, "").Machine
	if err := os.Remove("away"); err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]string{
		"*/*.yaml":                  "env/own.yaml",
		"../checkout/env/o*":        "../checkout/env/own.yaml",
		m.Checkout.Name() + "/e*/*": m.Checkout.Name() + "/env/own.yaml",
	} {
		if got, err := m.glob(pattern); !slices.Equal(got, []string{want}) || err != nil {
			t.Errorf("%s: got %q and %v, want %s", pattern, got, err, want)
		}
	}
}
