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
        judge:
          # It does no I/O, so it has no clientset. It knows neither jobs nor apps.
          files: ["**/internal/judge/*.go", "**/internal/judge/**/*.go", "**/internal/{build,phrase}/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - k8s.io/api/
            - k8s.io/apimachinery/
            - k8s.io/utils/ptr
            - github.com/agnivade/levenshtein
            - github.com/distribution/reference
            - github.com/robfig/cron/v3
            - sigs.k8s.io/cli-utils/pkg/kstatus/status
            - github.com/podsvc/podsvc/internal/build
            - github.com/podsvc/podsvc/internal/judge
            - github.com/podsvc/podsvc/internal/phrase
            - github.com/podsvc/podsvc/internal/retry
        observe:
          files: ["**/internal/{observe,inventory,check}/*.go", "!$test"]
          deny:
            - pkg: github.com/podsvc/podsvc/internal/jobs
              desc: they read any cluster, with no job
            - pkg: github.com/podsvc/podsvc/internal/app
              desc: they read any workload, and know none of an app's names
            - pkg: github.com/podsvc/podsvc/internal/scheduler
              desc: they only read
            - pkg: github.com/podsvc/podsvc/internal/status
              desc: a status is an app's
        app:
          files: ["**/internal/app/**/*.go", "!$test"]
          deny:
            - pkg: k8s.io/client-go
              desc: requests, manifests and the history do no I/O
            - pkg: github.com/podsvc/podsvc/internal/jobs
              desc: a job is made from a request, never the reverse
            - pkg: github.com/podsvc/podsvc/internal/observe
              desc: requests, manifests and the history do no I/O
        workload:
          files: ["**/internal/scheduler/workload/*.go", "**/internal/{appcache,canarymetrics,status}/*.go", "!$test"]
          deny:
            - pkg: github.com/podsvc/podsvc/internal/jobs
              desc: these know of the cluster, not of job records
        scheduler:
          files: ["**/internal/scheduler/*.go", "**/internal/{scheduler,logs}/**/*.go", "**/internal/{logs,status}/*.go", "!$test"]
          deny:
            - pkg: github.com/podsvc/podsvc/internal/http
              desc: the API calls these, never the reverse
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
            - pkg: github.com/podsvc/podsvc/internal/app
              desc: a job's request is opaque to them
            - pkg: github.com/podsvc/podsvc/internal/judge/
              desc: a record holds a verdict, and takes no part in reaching it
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
