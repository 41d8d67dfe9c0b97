package helmfile

import "go.yaml.in/yaml/v3"

// state is a helmfile as it is written, or one part or base of it. A field that these
// types lack is an error, so even those that hull has no use for are listed.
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
	Chart       string   `yaml:"chart"`
	APIVersions []string `yaml:"apiVersions"`
	KubeVersion string   `yaml:"kubeVersion"`
	LockFile    string   `yaml:"lockFilePath"`
	MissingFile `yaml:",inline"`

	// These name programs that hull does not run.
	HelmBinary      string `yaml:"helmBinary"`
	KustomizeBinary string `yaml:"kustomizeBinary"`

	// oneOfSeveral says that the file was read with others, as part of a folder.
	oneOfSeveral bool
}

// MissingFile says what to do about a file that is named but absent.
type MissingFile struct {
	// Handler is Error (the default), Warn, Info or Debug. All but the first skip the file.
	Handler string            `yaml:"missingFileHandler"`
	Config  MissingFileConfig `yaml:"missingFileHandlerConfig"`
}

// MissingFileConfig says what else counts as an absent file.
type MissingFileConfig struct {
	// IgnoreMissingGitBranch takes a file on a branch that does not exist for an absent one.
	IgnoreMissingGitBranch bool `yaml:"ignoreMissingGitBranch"`
}

type environmentSpec struct {
	Values        []any    `yaml:"values"`
	Secrets       []string `yaml:"secrets"`
	KubeContext   string   `yaml:"kubeContext"`
	MergeStrategy string   `yaml:"mergeStrategy"`
	MissingFile   `yaml:",inline"`
}

// Repository is an entry of repositories. A chart NAME/CHART comes from it.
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

// Switches are the fields that both a release and helmDefaults may have. A nil one was not given.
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

	// These are refused if they are true.
	RecreatePods *bool `yaml:"recreatePods"`
	ReuseValues  *bool `yaml:"reuseValues"`
}

// On reports whether a switch was given as true.
func On(b *bool) bool { return b != nil && *b }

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
	Inherit     inheritances      `yaml:"inherit"`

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

	// ForceNamespace is for the objects that name no namespace. The record stays in the release's own.
	ForceNamespace string `yaml:"forceNamespace"`

	InstalledTemplate string `yaml:"installedTemplate"`
	WaitTemplate      string `yaml:"waitTemplate"`
	VerifyTemplate    string `yaml:"verifyTemplate"`
	Switches          `yaml:",inline"`
	MissingFile       `yaml:",inline"`

	Kubedog `yaml:",inline"`

	// These steer only helm-diff and helm-unittest.
	DisableValidationOnInstall *bool    `yaml:"disableValidationOnInstall"`
	SuppressDiff               *bool    `yaml:"suppressDiff"`
	UnitTests                  []string `yaml:"unitTests"`

	// These are refused once the release is opened, so that it can still be listed.
	ChartPath      string   `yaml:"chartPath"`
	Dependencies   []any    `yaml:"dependencies"`
	Transformers   []any    `yaml:"transformers"`
	Adopt          []string `yaml:"adopt"`
	Env            []any    `yaml:"env"`
	ForceGoGetter  bool     `yaml:"forceGoGetter"`
	UpdateStrategy string   `yaml:"updateStrategy"`
}

// Kubedog has the settings of the library with which helmfile waits under trackMode: kubedog.
type Kubedog struct {
	TrackTimeout     int  `yaml:"trackTimeout"`
	TrackFailOnError bool `yaml:"trackFailOnError"`

	// hull waits for every object, and shows the logs of those that fail.
	TrackLogs      bool     `yaml:"trackLogs"`
	TrackKinds     []string `yaml:"trackKinds"`
	SkipKinds      []string `yaml:"skipKinds"`
	TrackResources []struct {
		Kind      string `yaml:"kind"`
		Name      string `yaml:"name"`
		Namespace string `yaml:"namespace"`
	} `yaml:"trackResources"`
	KubedogQPS   float32 `yaml:"kubedogQPS"`
	KubedogBurst int     `yaml:"kubedogBurst"`
}

// inheritances is a list, or in older files one entry by itself.
type inheritances []inheritance

// UnmarshalYAML has the older signature, for the same reason as that of child.
func (i *inheritances) UnmarshalYAML(decode func(any) error) error {
	if decode(&tree{}) != nil {
		return decode((*[]inheritance)(i))
	}
	*i = make(inheritances, 1)
	return decode(&(*i)[0])
}

// inheritance is an entry of inherit.
type inheritance struct {
	Template string   `yaml:"template"`
	Except   []string `yaml:"except"`
}

// setting is an entry of set, setString or setTemplate.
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

// UnmarshalYAML has the library's older signature. Unlike the one that takes a node,
// it goes on with the file's own decoder, and so still refuses unknown fields.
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
