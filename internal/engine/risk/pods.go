package risk

import (
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// harmlessCapability is the one that even the restricted Pod Security Standard lets a container add.
const harmlessCapability = "NET_BIND_SERVICE"

// podSpec returns the spec of the pods that an object runs, or nil.
func podSpec(o object.Object) *document.Node {
	spec := o.PodSpec()
	if cronJobs.Is(o) {
		spec = o.Get("spec", "jobTemplate", "spec", "template", "spec")
	}
	if spec.Get("containers") == nil { // A custom resource may have a template of something else.
		return nil
	}
	return spec
}

// container is a container's spec, with that of its pod.
type container struct {
	spec, pod *document.Node
}

func containersOf(o object.Object) []container {
	pod := podSpec(o)
	var containers []container
	for _, spec := range slices.Concat(pod.Get("initContainers").Elements(), pod.Get("containers").Elements()) {
		containers = append(containers, container{spec, pod})
	}
	return containers
}

// containerOf returns the zero container if the object has none of that name.
func containerOf(o object.Object, name string) container {
	for _, c := range containersOf(o) {
		if c.name() == name {
			return c
		}
	}
	return container{}
}

func (c container) name() string { return c.spec.GetText("name") }

// setting returns a field of the container's securityContext, or else of the pod's.
func (c container) setting(key string) *document.Node {
	if own := c.spec.Get("securityContext", key); own != nil && !own.Is(document.Null) {
		return own
	}
	return c.pod.Get("securityContext", key)
}

func (c container) isPrivileged() bool { return c.setting("privileged").IsTrue() }

func (c container) isRoot() bool {
	user, set := c.setting("runAsUser").Int()
	return set && user == 0
}

func (c container) cannotBeRoot() bool {
	user, _ := c.setting("runAsUser").Int()
	return user != 0 || c.setting("runAsNonRoot").IsTrue()
}

// cannotEscalate is false where the field is unset, since the default is to allow it.
func (c container) cannotEscalate() bool {
	allowed := c.setting("allowPrivilegeEscalation")
	return allowed.Is(document.Bool) && !allowed.IsTrue()
}

func (c container) capabilities(list string) []string {
	var names []string
	for _, name := range textsAt(c.setting("capabilities").Get(list)) {
		names = append(names, strings.TrimPrefix(strings.ToUpper(name), "CAP_"))
	}
	return names
}

func (c container) dropsAll() bool { return slices.Contains(c.capabilities("drop"), "ALL") }

// defaultCapabilities returns those that the container has without asking. A runtime may give it more.
// See defaultUnixCaps in https://github.com/containerd/containerd/blob/0c3a3b3567e30f19621237e85ab536f0cc223da0/pkg/oci/spec.go.
func (c container) defaultCapabilities() []string {
	if c.dropsAll() {
		return nil
	}
	const all = "CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETPCAP SETUID"
	return without(strings.Fields(all), c.capabilities("drop"))
}

// podOpenings says what a workload's pods may do to their node, and could not before.
func (s Situation) podOpenings(c Change) []string {
	return slices.Concat(s.hostAccess(c), s.privileges(c), lostSafeguards(c))
}

func (s Situation) hostAccess(c Change) []string {
	old, next := podSpec(c.Old), podSpec(c.New)
	var phrases, shared []string
	for _, key := range []string{"hostNetwork", "hostPID", "hostIPC"} {
		if next.Get(key).IsTrue() && !old.Get(key).IsTrue() {
			shared = append(shared, key)
		}
	}
	if shared != nil {
		phrases = append(phrases, "turns on "+series(shared))
	}

	readOnly, writable := hostPaths(c.New)
	wasReadOnly, wasWritable := hostPaths(c.Old)
	if paths := outside(readOnly, slices.Concat(wasReadOnly, wasWritable, writable)); len(paths) > 0 {
		phrases = append(phrases, "mounts "+named("host path", s.shown(c.New, paths...))+" read-only")
	}
	if paths := outside(writable, wasWritable); len(paths) > 0 {
		phrases = append(phrases, "mounts "+named("host path", s.shown(c.New, paths...))+" writable")
	}

	// On the host's network every port is the host's already.
	usesHostNetwork := old.Get("hostNetwork").IsTrue() || next.Get("hostNetwork").IsTrue()
	if ports := without(hostPorts(c.New), hostPorts(c.Old)); len(ports) > 0 && !usesHostNetwork {
		phrases = append(phrases, "opens "+named("host port", s.shown(c.New, ports...)))
	}
	return phrases
}

// hostPaths returns the node's paths that some container mounts.
func hostPaths(o object.Object) (readOnly, writable []string) {
	paths := map[string]string{}
	for _, volume := range podSpec(o).Get("volumes").Elements() {
		paths[volume.GetText("name")] = volume.GetText("hostPath", "path")
	}
	for _, c := range containersOf(o) {
		for _, mount := range c.spec.Get("volumeMounts").Elements() {
			hostPath := paths[mount.GetText("name")]
			switch {
			case hostPath == "":
			case mount.Get("readOnly").IsTrue():
				readOnly = append(readOnly, hostPath)
			default:
				writable = append(writable, hostPath)
			}
		}
	}
	return readOnly, writable
}

// outside returns the paths that lie in none of the folders.
func outside(paths, folders []string) []string {
	asFolder := func(p string) string { return strings.TrimSuffix(path.Clean(p), "/") + "/" }
	return slices.DeleteFunc(slices.Clone(paths), func(p string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(asFolder(p), asFolder(folder)) })
	})
}

func hostPorts(o object.Object) []string {
	var ports []string
	for _, c := range containersOf(o) {
		ports = append(ports, textsAt(c.spec.Get("ports"), "hostPort")...)
	}
	return without(ports, []string{"0"})
}

// privileges compares each container with the old one of its name or, since it may be renamed, with those that go.
func (s Situation) privileges(c Change) []string {
	leaving := slices.DeleteFunc(containersOf(c.Old), func(old container) bool { return containerOf(c.New, old.name()).spec != nil })
	var privileged, root, capabilities []string
	for _, next := range containersOf(c.New) {
		before := leaving
		if old := containerOf(c.Old, next.name()); old.spec != nil {
			before = []container{old}
		}
		if slices.ContainsFunc(before, container.isPrivileged) { // It had everything.
			continue
		}
		if next.isPrivileged() {
			privileged = append(privileged, next.name())
			continue
		}
		if next.isRoot() && !slices.ContainsFunc(before, container.isRoot) {
			root = append(root, next.name())
		}
		had := []string{harmlessCapability}
		for _, old := range before {
			had = slices.Concat(had, old.capabilities("add"), old.defaultCapabilities())
		}
		if !slices.Contains(had, "ALL") {
			capabilities = append(capabilities, without(next.capabilities("add"), had)...)
		}
	}

	var phrases []string
	if privileged != nil {
		phrases = append(phrases, "runs "+named("container", s.shown(c.New, privileged...))+" privileged")
	}
	if root != nil {
		phrases = append(phrases, "runs "+named("container", s.shown(c.New, root...))+" as root")
	}
	if len(capabilities) > 0 {
		phrases = append(phrases, "adds "+named("capability", capabilities))
	}
	return phrases
}

// lostSafeguards finds the containers that fall back to a default of Kubernetes, which allows more than they had.
func lostSafeguards(c Change) []string {
	var phrases []string
	for _, next := range containersOf(c.New) {
		loses := func(has func(container) bool) bool {
			return c.loses(func(o object.Object) bool { return has(containerOf(o, next.name())) })
		}
		if next.isPrivileged() { // That says it all.
			continue
		}
		if loses(container.cannotBeRoot) && !next.isRoot() {
			phrases = append(phrases, "may now run as root")
		}
		if loses(container.cannotEscalate) {
			phrases = append(phrases, "now allows privilege escalation")
		}
		if loses(container.dropsAll) {
			phrases = append(phrases, "no longer drops all capabilities")
		}
	}
	return distinct(phrases)
}
