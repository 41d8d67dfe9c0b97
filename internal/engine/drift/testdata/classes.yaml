# The classes. With a package, a finding reads: path: package | state | running.
- about: drift comes before pending, and a field can be both
  kind: v1 ConfigMap
  at: data
  state: {a: s, b: s, c: s}
  package: {a: p, c: p, d: p}
  edit: {b: r, c: r}
  want: ["drift b: s | s | r", "drift+pending c: p | s | r", "pending a: p | s | s", "pending d: p | - | -"]

- about: a respelling is pending
  kind: v1 ResourceQuota
  at: spec.hard
  state: {memory: 1Gi}
  package: {memory: 1024Mi}
  want: ["pending memory: 1024Mi | 1Gi | 1Gi"]

- {about: the first label, kind: v1 ConfigMap, package: {metadata: {labels: {a: a}}}, want: ["pending metadata.labels.a: a | - | -"]}

- about: a pending field is found behind a sidecar
  kind: v1 Pod
  at: spec
  state: {containers: [{name: app, image: old}]}
  package: {containers: [{name: app, image: new}]}
  edit: {containers: [{name: proxy, image: proxy}, {name: app, image: old}]}
  want: ["pending containers[name=app].image: new | old | old"]

- {about: to create, kind: v1 ConfigMap, new: true, want: [to-create]}
- {about: missing, kind: v1 ConfigMap, gone: true, want: [missing]}
- {about: orphan, kind: v1 ConfigMap, removed: true, want: [orphan]}
- {about: orphan and missing, kind: v1 ConfigMap, removed: true, gone: true, want: [orphan, missing]}
- {about: an orphan that drifted, kind: v1 ConfigMap, removed: true, state: {data: {a: s}}, edit: {data: {a: r}}, want: [orphan, "drift data.a: s | r"]}
- {about: unreadable is never missing, kind: v1 ConfigMap, unreadable: forbidden, want: [unknown forbidden]}
