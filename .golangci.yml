version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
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
            - pkg: k8s.io/client-go/kubernetes/fake
              desc: test on the sandbox's real API server
            - pkg: k8s.io/client-go/dynamic/fake
              desc: test on the sandbox's real API server
            - pkg: sigs.k8s.io/controller-runtime/pkg/client/fake
              desc: test on the sandbox's real API server
        helm:
          files: ["$all", "!**/internal/chart/**"]
          deny:
            - pkg: helm.sh/helm
              desc: only internal/chart imports Helm
        # The import direction of docs/architecture.md. Each rule bars its row to the rows below.
        below-cli:
          files: ["**/internal/**", "!**/internal/cli/**"]
          deny: [{pkg: hull.dev/hull/internal/cli}, {pkg: hull.dev/hull/internal/diffcli}]
        below-diffreport:
          files: ["**/internal/**", "!**/internal/{cli,diffcli,diffreport}/**"]
          deny: [{pkg: hull.dev/hull/internal/diffreport}]
        below-compare:
          files: ["**/internal/**", "!**/internal/{cli,diffcli,diffreport,compare}/**"]
          deny: [{pkg: hull.dev/hull/internal/compare}]
        below-format:
          files: ["**/internal/**", "!**/internal/{cli,diffcli,diffreport,compare,format}/**"]
          deny: [{pkg: hull.dev/hull/internal/format}]
        below-controller:
          files: ["**/internal/**", "!**/internal/{cli,controller}/**"]
          deny:
            - pkg: hull.dev/hull/internal/controller
            - pkg: hull.dev/hull/api
            - pkg: sigs.k8s.io/controller-runtime
        below-report:
          files: ["**/internal/**", "!**/internal/{cli,controller,report}/**"]
          deny: [{pkg: hull.dev/hull/internal/report}]
        below-deploy:
          files: ["**/internal/**", "!**/internal/{cli,controller,report,deploy,lint,scaffold}/**"]
          deny: [{pkg: hull.dev/hull/internal/deploy}]
        below-source:
          files: ["**/internal/**", "!**/internal/{cli,controller,report,deploy,lint,scaffold,source}/**"]
          deny: [{pkg: hull.dev/hull/internal/source}]
        below-chart:
          files: ["**/internal/**", "!**/internal/{cli,controller,report,deploy,lint,scaffold,source,chart}/**"]
          deny: [{pkg: hull.dev/hull/internal/chart}]
        below-helmrelease:
          files: ["**/internal/**", "!**/internal/{cli,controller,report,deploy,lint,scaffold,source,chart,helmrelease}/**"]
          deny: [{pkg: hull.dev/hull/internal/helmrelease}]
        below-registry:
          files: ["**/internal/**", "!**/internal/{cli,source,registry}/**"]
          deny: [{pkg: hull.dev/hull/internal/registry}]
        below-apply:
          files: ["**/internal/**", "!**/internal/{cli,controller,report,deploy,lint,scaffold,source,chart,helmrelease,apply}/**"]
          deny: [{pkg: hull.dev/hull/internal/apply}]
        below-plan:
          files: ["**/internal/**", "!**/internal/{cli,controller,report,deploy,lint,scaffold,source,chart,helmrelease,apply,plan,ready}/**"]
          deny: [{pkg: hull.dev/hull/internal/plan}, {pkg: hull.dev/hull/internal/ready}]
        below-drift:
          files: ["**/internal/**", "!**/internal/{cli,controller,report,deploy,lint,scaffold,source,chart,helmrelease,apply,plan,ready,drift}/**"]
          deny: [{pkg: hull.dev/hull/internal/drift}]
        below-release:
          files: ["**/internal/**", "!**/internal/{cli,controller,report,deploy,lint,scaffold,source,chart,helmrelease,apply,plan,ready,drift,release}/**"]
          deny: [{pkg: hull.dev/hull/internal/release}]
        below-render:
          files: ["**/internal/**", "!**/internal/{cli,controller,report,deploy,lint,scaffold,source,chart,helmrelease,apply,plan,ready,drift,release,render}/**"]
          deny: [{pkg: hull.dev/hull/internal/render}]
        below-pack:
          files: ["**/internal/{kube,manifest,managed,diff,redact,schema,object,document,parallel}/**"]
          deny:
            - pkg: hull.dev/hull/internal/pack
            - pkg: hull.dev/hull/internal/values
            - pkg: hull.dev/hull/internal/expr
        below-kube:
          files: ["**/internal/{manifest,managed,diff,redact,schema,object,document,parallel}/**"]
          deny: [{pkg: hull.dev/hull/internal/kube}]
        below-manifest:
          files: ["**/internal/{schema,object,document,parallel}/**"]
          deny:
            - pkg: hull.dev/hull/internal/manifest
            - pkg: hull.dev/hull/internal/managed
            - pkg: hull.dev/hull/internal/diff$
            - pkg: hull.dev/hull/internal/redact
        below-schema:
          files: ["**/internal/{object,document,parallel}/**"]
          deny: [{pkg: hull.dev/hull/internal/schema}]
        below-object:
          files: ["**/internal/{document,parallel}/**"]
          deny: [{pkg: hull.dev/hull/internal/object}]
        below-document:
          files: ["**/internal/{archive,atomicfile,markup,git,parallel,heap,version}/**"]
          deny: [{pkg: hull.dev/hull/internal}]
        api:
          files: ["**/api/v1/**"]
          deny: [{pkg: hull.dev/hull/internal}, {pkg: sigs.k8s.io/controller-runtime}]
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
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
      # A test may set its scene with a package from higher up.
      - linters: [depguard]
        path: _test\.go$
        text: from list 'below-

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
