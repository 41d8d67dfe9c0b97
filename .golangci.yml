version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        everywhere:
          deny:
            - pkg: encoding/json
              desc: use github.com/go-json-experiment/json, whose v1 has the same API
            - pkg: k8s.io/client-go/kubernetes/fake
              desc: test on the sandbox's real API server
            - pkg: k8s.io/client-go/dynamic/fake
              desc: test on the sandbox's real API server
            - pkg: sigs.k8s.io/controller-runtime/pkg/client/fake
              desc: test on the sandbox's real API server
        helm:
          files: ["$all", "!**/internal/source/chart/**", "!**/internal/source/fetch/signature/**"]
          deny:
            - pkg: helm.sh/helm
              desc: only source/chart and source/fetch/signature import Helm
        # The import direction of docs/concepts/architecture.md: what each folder may import of hull.
        folder-sys:
          files: ["**/internal/sys/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
        folder-data:
          files: ["**/internal/data/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
        folder-kube:
          files: ["**/internal/kube/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/kube
        folder-values:
          files: ["**/internal/values/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/values
        folder-release:
          files: ["**/internal/release/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/kube
            - hull.dev/hull/internal/values
            - hull.dev/hull/internal/release
        folder-source:
          files: ["**/internal/source/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/kube
            - hull.dev/hull/internal/values
            - hull.dev/hull/internal/release
            - hull.dev/hull/internal/source
        folder-engine:
          files: ["**/internal/engine/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/kube
            - hull.dev/hull/internal/release$
            - hull.dev/hull/internal/engine
        folder-inspect:
          files: ["**/internal/inspect/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/kube
            - hull.dev/hull/internal/values
            - hull.dev/hull/internal/release
            - hull.dev/hull/internal/source
            - hull.dev/hull/internal/engine/audit
            - hull.dev/hull/internal/engine/drift
            - hull.dev/hull/internal/engine/envdiff
            - hull.dev/hull/internal/engine/timeline
            - hull.dev/hull/internal/engine/keep
            - hull.dev/hull/internal/engine/risk
            - hull.dev/hull/internal/engine/ready
            - hull.dev/hull/internal/inspect
        folder-deploy:
          files: ["**/internal/deploy/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/kube
            - hull.dev/hull/internal/values
            - hull.dev/hull/internal/release
            - hull.dev/hull/internal/source
            - hull.dev/hull/internal/engine
            - hull.dev/hull/internal/inspect
            - hull.dev/hull/internal/deploy
        folder-lint:
          files: ["**/internal/lint/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/kube
            - hull.dev/hull/internal/values
            - hull.dev/hull/internal/release$
            - hull.dev/hull/internal/source
            - hull.dev/hull/internal/engine/drift
            - hull.dev/hull/internal/lint
        folder-scaffold:
          files: ["**/internal/scaffold/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/release$
            - hull.dev/hull/internal/scaffold
        folder-report:
          files: ["**/internal/report/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/release$
            - hull.dev/hull/internal/engine
            - hull.dev/hull/internal/report
        folder-outdated:
          files: ["**/internal/outdated/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/release$
            - hull.dev/hull/internal/source
            - hull.dev/hull/internal/engine/risk
            - hull.dev/hull/internal/inspect
            - hull.dev/hull/internal/deploy
            - hull.dev/hull/internal/outdated
        folder-stack:
          files: ["**/internal/stack/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/kube
            - hull.dev/hull/internal/values
            - hull.dev/hull/internal/release
            - hull.dev/hull/internal/source
            - hull.dev/hull/internal/engine
            - hull.dev/hull/internal/inspect
            - hull.dev/hull/internal/deploy
            - hull.dev/hull/internal/outdated
            - hull.dev/hull/internal/stack
        folder-watch:
          files: ["**/internal/watch/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/kube
            - hull.dev/hull/internal/release
            - hull.dev/hull/internal/engine
            - hull.dev/hull/internal/inspect
            - hull.dev/hull/internal/watch
        folder-web:
          files: ["**/internal/web/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/kube$
            - hull.dev/hull/internal/release
            - hull.dev/hull/internal/engine
            - hull.dev/hull/internal/report
            - hull.dev/hull/internal/watch
            - hull.dev/hull/internal/web
        folder-controller:
          files: ["**/internal/controller/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/kube
            - hull.dev/hull/internal/values
            - hull.dev/hull/internal/release
            - hull.dev/hull/internal/source
            - hull.dev/hull/internal/engine
            - hull.dev/hull/internal/inspect
            - hull.dev/hull/internal/deploy
            - hull.dev/hull/internal/controller
        folder-diffcli:
          files: ["**/internal/diffcli/**"]
          list-mode: lax
          deny: [{pkg: hull.dev/hull/internal}]
          allow:
            - hull.dev/hull/internal/sys
            - hull.dev/hull/internal/data
            - hull.dev/hull/internal/diffcli
        api:
          files: ["**/api/v1/**"]
          deny: [{pkg: hull.dev/hull/internal}, {pkg: sigs.k8s.io/controller-runtime}]
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    lll:
      line-length: 140
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disableStutteringCheck]
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
  exclusions:
    rules:
      - linters: [errcheck]
        text: Error return value of `.*\.Close` is not checked
      # A table's row or a marker reads best whole.
      - linters: [lll]
        path: _test\.go$
      - linters: [lll]
        source: \+kubebuilder
      # A test may set its scene with a package from higher up.
      - linters: [depguard]
        path: _test\.go$
        text: from list 'folder-

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
