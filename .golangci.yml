version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, durationcheck, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    # Who may import whom: docs/architecture.md. Tests may import anything.
    depguard:
      rules:
        shape:
          deny:
          - {pkg: sigs.k8s.io/controller-runtime, desc: the controller is written on client-go alone}
        controller:
          files: ["**/pkg/**", "!**/pkg/controller/**", "!$test"]
          deny:
          - {pkg: github.com/kuberoster/roster/pkg/controller, desc: only the root imports the controller's packages}
        plugin:
          files: ["!**/pkg/cli/**", "!**/pkg/cmd/kubectl-roster/**", "!**/hack/**", "!$test"]
          deny:
          - {pkg: github.com/kuberoster/roster/pkg/cli, desc: only kubectl-roster imports the plugin's packages}
          - {pkg: github.com/spf13/cobra, desc: commands belong in pkg/cli}
        login:
          files: ["!**/pkg/login/**", "!**/pkg/cmd/roster-login/**", "!**/hack/**", "!$test"]
          list-mode: lax
          allow: [github.com/kuberoster/roster/pkg/login/protocol]
          deny:
          - {pkg: github.com/kuberoster/roster/pkg/login, desc: only roster-login imports the service; its client shares the protocol}
        shared:
          files: ["**/pkg/identity/**", "**/pkg/review/**", "!$test"]
          deny:
          - {pkg: k8s.io/client-go/informers, desc: only the controller watches}
          - {pkg: github.com/kuberoster/roster/pkg/generated/informers, desc: only the controller watches}
        shortcut:
          files: ["**/pkg/cli/login/cache/**", "**/pkg/cli/login/shortcut/**", "!$test"]
          list-mode: lax
          allow: [github.com/kuberoster/roster/pkg/cli/login/cache]
          deny:
          - {pkg: k8s.io, desc: a cached token is printed before the libraries start}
          - {pkg: github.com/kuberoster/roster/pkg, desc: a cached token is printed before the libraries start}
        policy:
          files: ["**/pkg/access/**", "!$test"]
          list-mode: lax
          allow: [github.com/kuberoster/roster/pkg/apis, github.com/kuberoster/roster/pkg/admission]
          deny:
          - {pkg: k8s.io/client-go, desc: the policy makes no requests}
          - {pkg: github.com/kuberoster/roster/pkg, desc: everything else builds on the policy}
  exclusions:
    generated: strict
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kuberoster/roster]
