// Package helmfile reads helmfile's state files, as helmfile 1.5 does. It contacts neither a repository nor a cluster.
//
// The files are decoded into Go's own maps and merged by mergo, since their
// templates see such maps, and real files depend on the details of both.
package helmfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// tree is parsed YAML.
type tree = map[string]any

// state is one file, or one layer of it. A field that it lacks is refused by name.
type state struct {
	Values       []any                      `yaml:"values"`
	Environments map[string]environmentSpec `yaml:"environments"`
	Bases        []string                   `yaml:"bases"`
	Helmfiles    []child                    `yaml:"helmfiles"`
	Repositories []Repository               `yaml:"repositories"`
	Releases     []Spec                     `yaml:"releases"`
	Templates    map[string]Spec            `yaml:"templates"`
	Inherit      words                      `yaml:"defaultInherit"`
	CommonLabels map[string]string          `yaml:"commonLabels"`
	Hooks        []Hook                     `yaml:"hooks"`
	Defaults     struct {
		Switches `yaml:",inline"`
		Args     []string `yaml:"args"`
		SyncArgs []string `yaml:"syncArgs"`
		DiffArgs []string `yaml:"diffArgs"`
	} `yaml:"helmDefaults"`

	KubeContext string   `yaml:"kubeContext"`
	Namespace   string   `yaml:"namespace"`
	APIVersions []string `yaml:"apiVersions"`
	KubeVersion string   `yaml:"kubeVersion"`
	LockFile    string   `yaml:"lockFilePath"`
	MissingFile `yaml:",inline"`

	// These name programs that hull does not run.
	HelmBinary      string `yaml:"helmBinary"`
	KustomizeBinary string `yaml:"kustomizeBinary"`
}

// MissingFile says what becomes of a file that is named and absent.
type MissingFile struct {
	// Handler is Error, Warn, Info or Debug.
	Handler string `yaml:"missingFileHandler"`
	// Config is about git branches of remote files, which are refused.
	Config any `yaml:"missingFileHandlerConfig"`
}

type environmentSpec struct {
	Values        []any    `yaml:"values"`
	Secrets       []string `yaml:"secrets"`
	KubeContext   string   `yaml:"kubeContext"`
	MergeStrategy string   `yaml:"mergeStrategy"`
	MissingFile   `yaml:",inline"`
}

// Repository is where charts with its name before them come from.
type Repository struct {
	Name          string `yaml:"name"`
	URL           string `yaml:"url"`
	OCI           bool   `yaml:"oci"`
	Username      string `yaml:"username"`
	Password      string `yaml:"password"`
	CAFile        string `yaml:"caFile"`
	CertFile      string `yaml:"certFile"`
	KeyFile       string `yaml:"keyFile"`
	SkipTLSVerify bool   `yaml:"skipTLSVerify"`
	PlainHTTP     bool   `yaml:"plainHttp"`
	Verify        bool   `yaml:"verify"`
	Keyring       string `yaml:"keyring"`

	Managed         string `yaml:"managed"`
	RegistryConfig  string `yaml:"registryConfig"`
	PassCredentials bool   `yaml:"passCredentials"`
}

// Switches stand in a release or in helmDefaults. A nil one was not given.
type Switches struct {
	KubeContext              string   `yaml:"kubeContext"`
	Wait                     *bool    `yaml:"wait"`
	WaitForJobs              *bool    `yaml:"waitForJobs"`
	Timeout                  *int     `yaml:"timeout"`
	Atomic                   *bool    `yaml:"atomic"`
	HistoryMax               *int     `yaml:"historyMax"`
	CreateNamespace          *bool    `yaml:"createNamespace"`
	TakeOwnership            *bool    `yaml:"takeOwnership"`
	Cascade                  string   `yaml:"cascade"`
	DeleteWait               *bool    `yaml:"deleteWait"`
	DeleteTimeout            *int     `yaml:"deleteTimeout"`
	SyncReleaseLabels        *bool    `yaml:"syncReleaseLabels"`
	Devel                    *bool    `yaml:"devel"`
	SkipDeps                 *bool    `yaml:"skipDeps"`
	SkipCRDs                 *bool    `yaml:"skipCRDs"`
	SkipSchemaValidation     *bool    `yaml:"skipSchemaValidation"`
	DisableOpenAPIValidation *bool    `yaml:"disableOpenAPIValidation"`
	EnableDNS                *bool    `yaml:"enableDNS"`
	InsecureSkipTLSVerify    *bool    `yaml:"insecureSkipTLSVerify"`
	PlainHTTP                *bool    `yaml:"plainHttp"`
	Verify                   *bool    `yaml:"verify"`
	Keyring                  string   `yaml:"keyring"`
	PostRenderer             string   `yaml:"postRenderer"`
	PostRendererArgs         []string `yaml:"postRendererArgs"`

	// These ask for what hull does anyway, or steer helm-diff and helmfile's own tracking.
	Force             *bool    `yaml:"force"`
	ForceConflicts    *bool    `yaml:"forceConflicts"`
	CleanupOnFail     *bool    `yaml:"cleanupOnFail"`
	SkipRefresh       *bool    `yaml:"skipRefresh"`
	WaitRetries       *int     `yaml:"waitRetries"`
	DisableValidation *bool    `yaml:"disableValidation"`
	NoAutoKubeVersion *bool    `yaml:"disableAutoDetectedKubeVersionForDiff"`
	SuppressLines     []string `yaml:"suppressOutputLineRegex"`
	TrackMode         string   `yaml:"trackMode"`

	// These are refused where they are set.
	RecreatePods *bool `yaml:"recreatePods"`
	ReuseValues  *bool `yaml:"reuseValues"`
}

// Spec is a release as it is written.
type Spec struct {
	// At is its file and line.
	At string `yaml:"-"`

	Name        string            `yaml:"name"`
	Namespace   string            `yaml:"namespace"`
	Chart       string            `yaml:"chart"`
	Directory   string            `yaml:"directory"`
	Version     string            `yaml:"version"`
	Description string            `yaml:"description"`
	Labels      map[string]string `yaml:"labels"`
	Installed   *bool             `yaml:"installed"`
	Condition   string            `yaml:"condition"`
	Needs       []string          `yaml:"needs"`
	Hooks       []Hook            `yaml:"hooks"`
	Inherit     []inheritance     `yaml:"inherit"`

	Values           []any     `yaml:"values"`
	ValuesTemplate   []any     `yaml:"valuesTemplate"`
	ValuesPathPrefix string    `yaml:"valuesPathPrefix"`
	Secrets          []any     `yaml:"secrets"`
	Set              []setting `yaml:"set"`
	SetTemplate      []setting `yaml:"setTemplate"`
	SetString        []setting `yaml:"setString"`
	MergePatches     []any     `yaml:"strategicMergePatches"`
	JSONPatches      []any     `yaml:"jsonPatches"`
	APIVersions      []string  `yaml:"apiVersions"`
	KubeVersion      string    `yaml:"kubeVersion"`

	InstalledTemplate string `yaml:"installedTemplate"`
	WaitTemplate      string `yaml:"waitTemplate"`
	VerifyTemplate    string `yaml:"verifyTemplate"`
	Switches          `yaml:",inline"`
	MissingFile       `yaml:",inline"`

	// These steer only helm-diff and helm-unittest.
	DisableValidationOnInstall *bool    `yaml:"disableValidationOnInstall"`
	SuppressDiff               *bool    `yaml:"suppressDiff"`
	UnitTests                  []string `yaml:"unitTests"`

	// These are refused where the release is used. It can still be listed.
	Dependencies   []any    `yaml:"dependencies"`
	Transformers   []any    `yaml:"transformers"`
	Adopt          []string `yaml:"adopt"`
	Env            []any    `yaml:"env"`
	ForceNamespace string   `yaml:"forceNamespace"`
	ForceGoGetter  bool     `yaml:"forceGoGetter"`
	UpdateStrategy string   `yaml:"updateStrategy"`
}

type inheritance struct {
	Template string   `yaml:"template"`
	Except   []string `yaml:"except"`
}

type setting struct {
	Name   string   `yaml:"name"`
	Value  string   `yaml:"value"`
	File   string   `yaml:"file"`
	Values []string `yaml:"values"`
}

// child is an entry of helmfiles: a path, or a map.
type child struct {
	Path               string   `yaml:"path"`
	Selectors          []string `yaml:"selectors"`
	SelectorsInherited bool     `yaml:"selectorsInherited"`
	Values             []any    `yaml:"values"`
}

// UnmarshalYAML has the older form, which goes on with the file's own decoder, and so knows its fields and its anchors.
func (c *child) UnmarshalYAML(decode func(any) error) error {
	if decode(&c.Path) == nil {
		return nil
	}
	type fields child
	return decode((*fields)(c))
}

// words is one word, or a list of them.
type words []string

func (w *words) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*w = words{n.Value}
		return nil
	}
	return n.Decode((*[]string)(w))
}

// yamlFault gives the library's error the file's name, and takes out Go's types and the values that it quotes.
func yamlFault(file string, err error) error {
	text := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:\n  "), "yaml: ")
	text = regexp.MustCompile(`field (\S+) not found in type .*`).ReplaceAllString(text, "hull does not know the field $1")
	text = regexp.MustCompile(`cannot unmarshal !!(\w+).* into .*`).ReplaceAllString(text, "a $1 does not belong here")
	if !strings.HasPrefix(text, "line ") {
		return fmt.Errorf("%s: %s", file, text)
	}
	return errors.New(regexp.MustCompile(`(?m)^\s*line (\d+)`).ReplaceAllString(text, strings.ReplaceAll(file, "$", "$$")+":$1"))
}
