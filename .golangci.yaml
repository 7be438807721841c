version: "2"

run:
  build-tags: [long]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocritic:
      disabled-checks: [appendAssign]
    # Imports point one way, and the sandbox shares no code with the job.
    depguard:
      rules:
        product:
          files: ["!$test", "!**/test/**"]
          deny:
            - pkg: github.com/landscaper-gardenlet/landscaper-gardenlet/test
              desc: the product links no test code
        internal:
          files: ["**/internal/**", "**/imports/**"]
          deny:
            - pkg: github.com/landscaper-gardenlet/landscaper-gardenlet/pkg
              desc: imports point from cmd to pkg to internal
        sandbox:
          files: ["**/test/sandbox/**"]
          deny:
            - pkg: github.com/landscaper-gardenlet/landscaper-gardenlet/imports
              desc: the sandbox shares no code with the job
            - pkg: github.com/landscaper-gardenlet/landscaper-gardenlet/internal
              desc: the sandbox shares no code with the job
            - pkg: github.com/landscaper-gardenlet/landscaper-gardenlet/pkg
              desc: the sandbox shares no code with the job
        everywhere:
          deny:
            - pkg: sigs.k8s.io/controller-runtime/pkg/client/fake
              desc: tests use real API servers
            - pkg: k8s.io/client-go/kubernetes/fake
              desc: tests use real API servers
  exclusions:
    rules:
      # Closing what was only read has nothing to report.
      - linters: [errcheck]
        source: '^\s*defer \w+(\.Body)?\.Close\(\)$'
      # Shoots still carry these fields, so the job has to read them.
      - linters: [staticcheck]
        text: 'SA1019: .*(DNS\)\.Providers|SecretBinding|Addons)'

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
