package v1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// HullRelease is a release that hull's controller installs into this object's namespace, and keeps up to date.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Revision,type=integer,JSONPath=`.status.revision`
// +kubebuilder:printcolumn:name=Drift,type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.message`
// +kubebuilder:printcolumn:name=Source,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="SourceReady")].message`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="(has(self.spec.releaseName) ? self.spec.releaseName : self.metadata.name) == (has(oldSelf.spec.releaseName) ? oldSelf.spec.releaseName : oldSelf.metadata.name)",message="spec.releaseName is immutable"
type HullRelease struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to install.
	Spec HullReleaseSpec `json:"spec"`
	// Status is what the controller has made of it.
	// +kubebuilder:default={revision: 0, observedGeneration: 0}
	Status HullReleaseStatus `json:"status,omitempty"`
}

// ReleaseName returns the name of the object's release.
func (r *HullRelease) ReleaseName() string { return cmp.Or(r.Spec.ReleaseName, r.Name) }

// HullReleaseList is a list of HullReleases.
//
// +kubebuilder:object:root=true
type HullReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HullRelease `json:"items"`
}

// HullReleaseSpec says what to install.
type HullReleaseSpec struct {
	// Package is a hull package or a Helm chart. It is a path under the controller's package root, or an address that the
	// controller allows: oci://HOST/PATH/NAME, https://HOST/REPOSITORY/NAME, or git::https://HOST/REPOSITORY//FOLDER?ref=REF.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Package string `json:"package"`

	// ReleaseName defaults to this object's name. It cannot be changed.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	ReleaseName string `json:"releaseName,omitempty"`

	// Version is a SemVer constraint that the package's version must meet. Of a remote package, the highest that does is followed.
	// +kubebuilder:validation:MaxLength=256
	Version string `json:"version,omitempty"`

	// SecretRef names a Secret with the login for a remote package: its keys username and password, or .dockerconfigjson.
	SecretRef *SecretRef `json:"secretRef,omitempty"`

	// Verify asks for a signature, beside any that the controller asks for.
	Verify *Verify `json:"verify,omitempty"`

	// Patches change the rendered objects, as those of kustomize do.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Patches []Patch `json:"patches,omitempty"`

	// Adopt takes the release over, if Helm has installed it.
	Adopt bool `json:"adopt,omitempty"`

	// Test runs the release's tests after each change, and undoes the change if one fails.
	Test bool `json:"test,omitempty"`

	// Retries is how many more times a change is tried that failed after it began to write. The default is 3.
	// +kubebuilder:validation:Minimum=0
	Retries *int32 `json:"retries,omitempty"`

	// Profile is one of the package's profiles.
	// +kubebuilder:validation:MaxLength=256
	Profile string `json:"profile,omitempty"`

	// Values override the package's own, and those of valuesFrom.
	// +kubebuilder:pruning:PreserveUnknownFields
	Values *runtime.RawExtension `json:"values,omitempty"`

	// ValuesFrom names files of values in ConfigMaps and Secrets of this namespace. The later wins.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	ValuesFrom []ValuesSource `json:"valuesFrom,omitempty"`

	// Timeout is how long the release's objects may take to get ready, such as 90s or 10m. The default is 5m.
	// +kubebuilder:validation:Pattern=`^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`
	// +kubebuilder:validation:MaxLength=32
	Timeout string `json:"timeout,omitempty"`

	// Health has rules that say when the objects of a kind are ready, in the form of Flux's healthCheckExprs.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Health []HealthRule `json:"health,omitempty"`

	// Suspend stops installs, upgrades and the check for drift. Deleting the object still follows deletionPolicy.
	Suspend bool `json:"suspend,omitempty"`

	// DependsOn names HullReleases of this namespace that must be deployed first.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	DependsOn []Dependency `json:"dependsOn,omitempty"`

	// Drift says what to do about changes to the release's objects.
	Drift Drift `json:"drift,omitempty,omitzero"`

	// DeletionPolicy says whether deleting this object uninstalls the release. The default is Uninstall.
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// ServiceAccountName is an account of this namespace, which the controller impersonates for all that it does to the release.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
}

// SecretRef is a Secret of the same namespace.
type SecretRef struct {
	// Name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// Verify says who must have signed a package.
type Verify struct {
	// SecretRef names a Secret with public keys of cosign's, under names that end in .pub. One of them must have signed.
	SecretRef SecretRef `json:"secretRef"`
}

// Patch is a change to some of the rendered objects.
type Patch struct {
	// Patch is YAML: a strategic merge, or a list of JSON patch operations.
	// +kubebuilder:validation:MinLength=1
	Patch string `json:"patch"`

	// Target selects the objects. Without it, the patch names its object.
	Target *Target `json:"target,omitempty"`
}

// Target selects objects. All but its selectors are regular expressions for the whole text.
type Target struct {
	// Group is the API group.
	Group string `json:"group,omitempty"`
	// Version is the API version.
	Version string `json:"version,omitempty"`
	// Kind is the objects' kind.
	Kind string `json:"kind,omitempty"`
	// Namespace is the objects' namespace.
	Namespace string `json:"namespace,omitempty"`
	// Name is the objects' name.
	Name string `json:"name,omitempty"`
	// LabelSelector is a selector for their labels.
	LabelSelector string `json:"labelSelector,omitempty"`
	// AnnotationSelector is a selector for their annotations.
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// ValuesSource is a key of a ConfigMap or a Secret that holds values as YAML.
type ValuesSource struct {
	// Kind is ConfigMap or Secret.
	// +kubebuilder:validation:Enum=ConfigMap;Secret
	Kind string `json:"kind"`
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Key defaults to values.yaml.
	// +kubebuilder:validation:MaxLength=253
	Key string `json:"key,omitempty"`
	// Optional lets the object or the key be absent.
	Optional bool `json:"optional,omitempty"`
}

// HealthRule says in CEL when the objects of a kind are ready. The expressions are tried in the
// order inProgress, failed, current. If none is true, the object is in progress.
type HealthRule struct {
	// APIVersion names the API group. Its version does not count.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=320
	APIVersion string `json:"apiVersion"`
	// Kind is left out of a rule for all kinds of the group.
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind,omitempty"`
	// InProgress is true of an object that is on its way.
	// +kubebuilder:validation:MaxLength=4096
	InProgress string `json:"inProgress,omitempty"`
	// Failed is true of an object that has failed.
	// +kubebuilder:validation:MaxLength=4096
	Failed string `json:"failed,omitempty"`
	// Current is true of an object that is ready.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Current string `json:"current"`
}

// Dependency is another HullRelease of the same namespace.
type Dependency struct {
	// Name is the HullRelease's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// Drift says what to do about changes to a release's objects.
type Drift struct {
	// Mode is detect (the default), correct or off.
	Mode DriftMode `json:"mode,omitempty"`
	// Ignore holds path patterns, each optionally behind Kind/name:, whose running values are left alone.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=1024
	// +listType=atomic
	Ignore []string `json:"ignore,omitempty"`
}

// DriftMode is what the controller does about drift.
// +kubebuilder:validation:Enum=detect;correct;"off"
type DriftMode string

// DriftDetect only reports drift, DriftCorrect also undoes it, and DriftOff does not look for it.
const (
	DriftDetect  DriftMode = "detect"
	DriftCorrect DriftMode = "correct"
	DriftOff     DriftMode = "off"
)

// DeletionPolicy is what becomes of a release when its HullRelease is deleted.
// +kubebuilder:validation:Enum=Uninstall;Keep
type DeletionPolicy string

// Uninstall removes the release, and Keep leaves it running.
const (
	Uninstall DeletionPolicy = "Uninstall"
	Keep      DeletionPolicy = "Keep"
)

// HullReleaseStatus is what the controller has made of a HullRelease.
type HullReleaseStatus struct {
	// Phase is the outcome of the last attempt. It is absent until one has ended.
	Phase Phase `json:"phase,omitempty"`
	// Message is "ok", the cause of a failure, or what the controller is waiting for.
	Message string `json:"message,omitempty"`
	// Revision is the release's deployed revision, or 0 if it never had one.
	// +optional
	Revision int64 `json:"revision"`
	// LastTransition is when the phase or the revision last changed.
	LastTransition *metav1.Time `json:"lastTransition,omitempty"`
	// ObservedGeneration is the generation of the spec that the phase is about or, while it is suspended, the newest.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`
	// ObservedInput is a digest of what was last deployed from: this object, the versions of its valuesFrom, and its source.
	ObservedInput string `json:"observedInput,omitempty"`
	// Source is the remote package that is deployed.
	Source *Source `json:"source,omitempty"`

	// Failures counts the attempts at FailedInput that failed after they began to write.
	Failures int32 `json:"failures,omitempty"`

	// FailedInput is a digest like ObservedInput.
	FailedInput string `json:"failedInput,omitempty"`

	// Conditions are Ready, Reconciling, Stalled, Drifted and, for a remote package, SourceReady.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Source is where a package was fetched from.
type Source struct {
	// Address has the tag or the file that the range led to.
	Address string `json:"address"`
	// Digest is that of an OCI manifest or of an archive, or a commit.
	Digest string `json:"digest"`
	// Signer is there if a signature was checked.
	Signer string `json:"signer,omitempty"`
}

// Phase is the outcome of an attempt.
// +kubebuilder:validation:Enum=Deployed;Failed
type Phase string

// Deployed and Failed say how the last attempt ended.
const (
	Deployed Phase = "Deployed"
	Failed   Phase = "Failed"
)

// The types of condition. The first three are those that kstatus reads.
const (
	// Ready is true if the spec is deployed, and unknown while the controller waits for something.
	Ready = "Ready"
	// Reconciling is true while the controller is working on the spec, waiting, or going to retry.
	Reconciling = "Reconciling"
	// Stalled is true after a failure, unless that was a change with retries left.
	Stalled = "Stalled"
	// Drifted is true if the running objects differ from what was deployed.
	Drifted = "Drifted"
	// SourceReady says how the last poll of a remote package went.
	SourceReady = "SourceReady"
)
