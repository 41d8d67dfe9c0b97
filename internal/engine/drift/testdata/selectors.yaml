# Ignoring paths, and failing on them.
- about: a flag for all objects, this one and another
  kind: v1 ConfigMap
  at: data
  state: {a: s, b: s, c: s}
  edit: {a: r, b: r, c: r}
  ignore: data.a,ConfigMap/x:data.b,ConfigMap/y:data.c
  want: ["drift c: s | r"]

- about: the manifest's annotation counts, and the running object's does not
  kind: v1 ConfigMap
  state: {metadata: {annotations: {hull.dev/ignore-drift: "data.a\ndata.z"}}, data: {a: s, b: s}}
  edit: {metadata: {annotations: {hull.dev/ignore-drift: "*"}}, data: {a: r, b: r}}
  want: ["drift data.b: s | r", 'drift metadata.annotations.hull.dev/ignore-drift: data.a\ndata.z | *']

- about: a pattern reaches inside a removed item
  kind: v1 Pod
  at: spec
  state: {containers: [{name: a, image: i}, {name: b, image: i}]}
  edit: {containers: [{name: a, image: j}]}
  ignore: "*.image"
  failOn: "*.image"
  want: ["drift containers[name=b]: {name:b} | -"]

- {about: fail on drift, kind: v1 ConfigMap, state: {data: {a: s}}, edit: {data: {a: r}}, failOn: data, want: ["drift data.a: s | r", gated]}
- {about: fail on pending, kind: v1 ConfigMap, package: {data: {a: p}}, failOn: "ConfigMap/x:data.a", want: ["pending data.a: p | - | -", gated]}
- {about: fail on another path, kind: v1 ConfigMap, state: {data: {ab: s}}, edit: {data: {ab: r}}, failOn: data.a, want: ["drift data.ab: s | r"]}
- {about: a missing object has the path, kind: v1 Pod, state: {spec: {containers: [{name: a, image: i}]}}, gone: true, failOn: "spec.containers[name=a].image", want: [missing, gated]}
- {about: a missing object lacks it, kind: v1 ConfigMap, gone: true, failOn: "*.image", want: [missing]}
