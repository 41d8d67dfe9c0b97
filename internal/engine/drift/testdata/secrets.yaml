# A Secret's values are compared in full, and shown only when asked for.
- about: changed, removed, pending and added
  kind: v1 Secret
  at: data
  state: {a: b25l, b: b25l, c: b25l}
  package: {c: dHdv, d: dHdv}
  edit: {a: dHdv, b: null, e: dHdv}
  by: kubectl-edit
  want:
    - "drift a: *** (before) | *** (before) | *** (after) by kubectl-edit"
    - "drift b: *** | *** | -"
    - "pending c: *** (after) | *** (before) | *** (before)"
    - "pending d: *** | - | -"
    - "added e: *** by kubectl-edit"

- about: stringData
  kind: v1 Secret
  state: {stringData: {a: one}}
  server: {stringData: null, data: {a: b25l}}
  edit: {data: {a: dHdv}}
  want: ["drift data.a: *** (before) | *** (after)"]

- about: a move from data to stringData
  kind: v1 Secret
  state: {data: {a: b25l}}
  package: {data: null, stringData: {a: one}}
  want: ["pending data.a: - | *** | ***", "pending stringData.a: *** | - | -"]

- about: inside a larger value
  kind: v1 Secret
  state: {data: null}
  server: {data: null}
  package: {data: {a: b25l}}
  want: ["pending data: {a:***} | null | -"]

- about: kubectl's copy is masked, and a label is not
  kind: v1 Secret
  at: metadata
  package: {annotations: {kubectl.kubernetes.io/last-applied-configuration: one}, labels: {a: a}}
  want: ["pending annotations.kubectl.kubernetes.io/last-applied-configuration: *** | - | -", "pending labels.a: a | - | -"]

- {about: asked for, kind: v1 Secret, showSecrets: true, state: {data: {a: b25l}}, edit: {data: {a: dHdv}}, want: ["drift data.a: b25l | dHdv"]}
