version: "2"

run:
  tests: true
  build-tags: [soak, ship, bench, clients]
  # Wait for another run on this machine rather than fail.
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    # The direction of imports, as docs/architecture.md gives it. A strict rule lists all that may be imported.
    depguard:
      rules:
        pure:
          files: ["**/internal/scheduler/{assess,build,diagnose,manifest,phrase,snapshot}/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - k8s.io/api/
            - k8s.io/apimachinery/
            - github.com/distribution/reference
            - github.com/podsvc/podsvc/internal/build
            - github.com/podsvc/podsvc/internal/judge/diagnose
            - github.com/podsvc/podsvc/internal/app/manifest
            - github.com/podsvc/podsvc/internal/phrase
            - github.com/podsvc/podsvc/internal/judge/snapshot
            - github.com/podsvc/podsvc/internal/app/spec
        await:
          files: ["**/internal/judge/await/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - k8s.io/apimachinery/
            - github.com/podsvc/podsvc/internal/retry
            - github.com/podsvc/podsvc/internal/judge/assess
            - github.com/podsvc/podsvc/internal/judge/diagnose
            - github.com/podsvc/podsvc/internal/phrase
            - github.com/podsvc/podsvc/internal/judge/snapshot
        spec:
          files: ["**/internal/app/spec/*.go", "!$test"]
          deny:
            - pkg: k8s.io/client-go
              desc: reading a request does no I/O
            - pkg: github.com/podsvc/podsvc/internal/
              desc: every other package builds on this one
        cluster:
          files: ["**/internal/scheduler/{watch,workload}/*.go", "!$test"]
          deny:
            - pkg: github.com/podsvc/podsvc/internal/jobs
              desc: these know of the cluster, not of job records
            - pkg: github.com/podsvc/podsvc/internal/judge/await
              desc: a writer does not wait
        scheduler:
          files: ["**/internal/scheduler/*.go", "**/internal/scheduler/**/*.go", "!$test"]
          deny:
            - pkg: github.com/podsvc/podsvc/internal/http
              desc: the API calls the scheduler, never the reverse
        cli:
          files: ["**/internal/cli/*.go", "**/internal/cli/**/*.go", "!$test"]
          deny:
            - pkg: github.com/podsvc/podsvc/internal/judge/assess
              desc: the command line holds no rule about pods
            - pkg: github.com/podsvc/podsvc/internal/judge/diagnose
              desc: the command line holds no rule about pods
            - pkg: github.com/podsvc/podsvc/internal/http
              desc: it calls podsvc through the Go client, as anyone does
        jobs:
          files: ["**/internal/{jobs,kube}/*.go", "**/internal/jobs/**/*.go", "!$test"]
          deny:
            - pkg: github.com/podsvc/podsvc/internal/scheduler
              desc: jobs and clients know nothing of pods
            - pkg: github.com/podsvc/podsvc/internal/http
              desc: the API calls these, never the reverse
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Unchecked errors of Close, Flush, printing and os.Remove.
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
