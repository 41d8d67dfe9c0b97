package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/source/manifests"
	"hull.dev/hull/internal/source/patch"
	"hull.dev/hull/internal/stack/helmfile"
)

// access is how a release's chart is reached.
type access struct {
	repository          helmfile.Repository
	plainHTTP, insecure bool
	// keyring is set where the file asks for a provenance check.
	keyring string
}

type sourceKey struct {
	access
	helmfile.Address
	version     string
	prereleases bool
}

// open loads a release's chart and reads its values. The file is the whole truth, so nothing is left to the record.
func (s *Runner) open(ctx context.Context, r *helmfile.Release) (opened Rendering, err error) {
	if s.Secrets == inspect.StandInSecrets {
		if err := r.CheckWithStandIns(); err != nil {
			return opened, err
		}
	}
	address, err := r.Address()
	if err != nil {
		return opened, err
	}
	keyring := ""
	if *cmp.Or(r.Verify, &address.Repository.Verify) {
		keyring = cmp.Or(r.File.Resolve(cmp.Or(r.Keyring, address.Repository.Keyring)), s.Keyring)
	}
	key := sourceKey{
		access:  access{address.Repository, helmfile.On(r.PlainHTTP), helmfile.On(r.InsecureSkipTLSVerify), keyring},
		Address: address, version: r.Version, prereleases: helmfile.On(r.Devel),
	}
	if address.Path != "" { // helmfile, too, takes a local chart as it is.
		key = sourceKey{Address: address, access: access{keyring: keyring}}
	}
	opened.Release = r
	if opened.Source, err = s.sources.Get(key, func() (source.Source, error) { return s.load(ctx, key, r) }); err != nil {
		return opened, err
	}
	if opened.Source, err = manifests.InNamespace(opened.Source, r.Namespace); err != nil {
		return opened, err
	}
	opened.moved = r.Namespace != "" && manifests.IsKustomization(opened.Source)
	in, err := r.Inputs(ctx, opened.Source.Grammar())
	if err != nil {
		return opened, err
	}
	if s.Command != "template" { // Its output is never masked.
		r.MarkSecrets(ctx, opened.Source.Grammar(), &in)
	}
	opened.Values = inspect.Values{
		Overrides: in.Overrides, Patches: &in.Patches, Encrypted: in.Encrypted, Reset: true,
		PostRenderer: &r.PostRenderer, Profile: new(""), Environment: new(""),
		Switches: source.Switches{
			SkipCRDs: helmfile.On(r.SkipCRDs), SkipSchema: helmfile.On(r.SkipSchemaValidation), EnableDNS: helmfile.On(r.EnableDNS),
		},
	}
	if program := r.PostRenderer; program != "" {
		if strings.Contains(program, "/") && !filepath.IsAbs(program) {
			program = "./" + filepath.Join(r.File.Dir(), program)
		}
		opened.Source = load.PostRendered(opened.Source, strings.Replace(program, ".//", "/", 1), r.PostRendererArgs)
	}
	if len(in.Patches) > 0 {
		opened.Source = patch.Over(opened.Source)
	}
	return opened, nil
}

func (s *Runner) load(ctx context.Context, key sourceKey, r *helmfile.Release) (source.Source, error) {
	finder, _ := s.finders.Get(key.access, func() (load.Finder, error) { return s.finderFor(key.access), nil })
	if key.Path == "" {
		if key.Repository.URL == "" && !finder.IsRemote(key.Name) {
			return nil, fmt.Errorf("the chart %s is no folder, and in no repository of the file or of this machine", key.Name)
		}
		return finder.Open(ctx, load.Spec{
			Address: key.Name, Repository: key.Repository.URL, Version: key.version, Prereleases: key.prereleases, Manifests: true,
		})
	}
	if s.Machine.Checkout != nil && key.keyring != "" {
		return nil, errors.New("a chart of a checkout that is not trusted cannot be verified")
	} else if s.Machine.Checkout != nil {
		inside, err := s.Machine.Inside(key.Path)
		if err != nil {
			return nil, err
		}
		return load.OrManifests(fetch.Location{FS: s.Machine.Files(), Dir: filepath.ToSlash(inside), Name: key.Path})
	}
	path, _ := filepath.Abs(key.Path)
	spec := load.Spec{Address: key.Path, Manifests: true, Signed: key.keyring != ""}
	if finder.IsRemote(key.Path) {
		spec.Address = path
	}
	src, err := finder.Open(ctx, spec)
	if err != nil || helmfile.On(r.SkipDeps) || !load.LacksDependency(src) {
		return src, err
	}
	if err := finder.Resolve(ctx, spec.Address, source.Locked); err != nil {
		return nil, err
	}
	return finder.Open(ctx, spec)
}

// finderFor gives each repository a client of its own, so that no other gets its login.
func (s *Runner) finderFor(a access) load.Finder {
	r, client := a.repository, s.Finder.Another()
	client.PlainHTTP = client.PlainHTTP || a.plainHTTP || r.PlainHTTP
	client.Trust.Keyring = cmp.Or(client.Trust.Keyring, a.keyring) // The file cannot loosen what the command line asks for.
	client.Login = registry.Login{Username: r.Username, Password: r.Password, Host: registry.HostOf(r.URL)}
	client.TLS = registry.TLS{
		CAFile: cmp.Or(r.CAFile, client.TLS.CAFile), CertFile: cmp.Or(r.CertFile, client.TLS.CertFile),
		KeyFile: cmp.Or(r.KeyFile, client.TLS.KeyFile), Insecure: client.TLS.Insecure || a.insecure || r.SkipTLSVerify,
	}
	return load.Finder{Client: client}
}

// options are the release's switches. hull waits and undoes unless they say otherwise.
func (s *Runner) options(r *helmfile.Release) (deploy.Options, error) {
	unlessOff := func(b *bool) bool { return b == nil || *b }
	o := s.Options
	o.Wait = unlessOff(r.Wait) || helmfile.On(r.Atomic) // Helm's --atomic sets --wait.
	o.WaitForJobs = helmfile.On(r.WaitForJobs)
	o.NoAtomic, o.CreateNamespace = !unlessOff(r.Atomic), unlessOff(r.CreateNamespace)
	o.TakeOwnership, o.Lenient = helmfile.On(r.TakeOwnership), helmfile.On(r.DisableOpenAPIValidation)
	o.Description, o.HistoryMax = r.Description, *cmp.Or(r.HistoryMax, &o.HistoryMax)
	if r.Timeout != nil && *r.Timeout > 0 {
		o.Timeout = time.Duration(*r.Timeout) * time.Second
	}
	o.Labels, o.Order = s.Identity.labels(), s.orderOf(r)
	if helmfile.On(r.SyncReleaseLabels) {
		maps.Copy(o.Labels, r.Labels)
		maps.DeleteFunc(o.Labels, func(key, _ string) bool {
			return slices.Contains(helm.OwnLabels, key) || key == "namespace" || key == "chart"
		})
	}
	cascades := map[string]metav1.DeletionPropagation{
		"": "", "background": "", "foreground": metav1.DeletePropagationForeground, "orphan": metav1.DeletePropagationOrphan,
	}
	if _, known := cascades[r.Cascade]; !known {
		return o, errors.New("cascade is background, foreground or orphan")
	}
	if s.removes(r) {
		o.Cascade, o.Wait, o.Description = cascades[r.Cascade], unlessOff(r.DeleteWait), ""
		if r.DeleteTimeout != nil && *r.DeleteTimeout > 0 {
			o.Timeout = time.Duration(*r.DeleteTimeout) * time.Second
		}
	}
	return o, nil
}

func (s *Runner) removes(r *helmfile.Release) bool { return !r.Wanted() || s.Command == "destroy" }
