VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LISTEN ?= 127.0.0.1:8080
PACKAGES ?= ./...
TESTFLAGS ?=
FUZZTIME ?= 2m
BENCH ?= .
ONLY ?=
ROUNDS ?= 5
APPS ?= 4
OLDEST_KUBERNETES := 1.30.3
TOOL := go run ./test/cluster/cmd/tool
UNIT_PACKAGES := ./client ./verdict ./cmd/... ./internal/... ./test/cluster/cmd/report ./test/cluster/internal/registry

# Only the race detector needs C. All else shares one build cache, and is static like the image.
export CGO_ENABLED = 0

# sudo resets PATH, and this is where Go is usually installed. Debian's nginx is on root's PATH alone.
export PATH := $(PATH):/usr/local/go/bin:/usr/sbin

# pipefail, which the test target needs, is not in every sh.
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c

.PHONY: help build run test test-unit test-replays test-cost test-crashes cover test-clients test-guide test-oldest test-cgroup2 test-ship screenshot soak bench bench-verdicts bench-traffic fuzz fixtures generate lint

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/podsvc
	go build -ldflags "-X main.version=$(VERSION)" -o bin/podsvc ./cmd/podsvc

# Not "go run", which reports a failure after Ctrl-C even if the demo ends well.
# Nothing is written in the clone, not even git's index, so that sudo leaves no files of root's there.
run: DEMO = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/podsvc/demo
run: ## Run podsvc and a sample app on a throwaway local cluster, until Ctrl-C
	go build -buildvcs=false -o "$(DEMO)" ./test/demo
	@exec "$(DEMO)" -listen $(LISTEN)

test: ## Run the unit and end-to-end tests with the race detector; narrow them with PACKAGES and TESTFLAGS
	CGO_ENABLED=1 go test -race -count=1 -timeout=20m -json $(TESTFLAGS) $(PACKAGES) | go run ./test/cluster/cmd/report

# Most of its time goes into linking and into short-lived garbage, hence GOGC.
test-unit: ## Run the tests that need no cluster, the replays of recorded jobs among them
	GOGC=400 go test -short -vet=off -skip Cost $(TESTFLAGS) $(UNIT_PACKAGES)

test-replays: ## Replay each recorded job with a takeover at every write; the other targets try a sample
	GOGC=400 go test -count=1 -timeout=20m ./internal/scheduler -stride 1 -seeds 12

test-cost: ## Check what each parser allocates for the size of its input, which the race detector would change
	go test -count=1 -run Cost ./internal/...

test-crashes: ## Kill a real podsvc before and after every write of each kind of job; make test tries a sample
	go test -count=1 -timeout=40m -run ACrashAtAnyWrite ./test/durable -stride 1

cover: ## Show how much of the judge and the scheduler those tests cover, and then the judge's own tests alone
	rm -rf bin/cover && mkdir -p bin/cover
	go test -short -count=1 -coverpkg=./internal/judge/...,./internal/scheduler/... ./internal/... -args -test.gocoverdir=$(CURDIR)/bin/cover >/dev/null
	go tool covdata percent -i bin/cover
	go test -short -cover ./internal/judge/...

test-clients: ## Test the command line, podsvc check, the page in Chromium, and the module for Hephy
	go test -tags clients -count=1 -timeout=20m -json $(TESTFLAGS) ./test/clients | go run ./test/cluster/cmd/report

test-guide: ## Run the commands of docs/guide.md against make run
	go test -tags clients -count=1 -json -run Guide ./test/demo | go run ./test/cluster/cmd/report

test-oldest: ## Run the end-to-end tests on the oldest Kubernetes that podsvc supports
	PODSVC_TEST_KUBERNETES=$(OLDEST_KUBERNETES) $(MAKE) test PACKAGES=./test/e2e

test-cgroup2: ## Prove the real node on cgroup v2, in a virtual machine that QEMU emulates
	test/cgroup2/run

screenshot: ## Take a picture of each view of the page into bin/screenshots, and the README's anew
	mkdir -p bin/screenshots
	go test -tags clients -count=1 -run 'EachView|ThePage' ./test/clients -screenshots $(CURDIR)/bin/screenshots
	cp bin/screenshots/job-top.png docs/page.png

test-ship: ## Test the chart, the alerts and dashboard, go install of the last commit, and upgrades from the last release
	go test -tags ship -count=1 -timeout=20m -json $(TESTFLAGS) ./test/ship ./test/monitoring ./test/install ./test/upgrade | go run ./test/cluster/cmd/report

soak: ## Run 500 jobs on two replicas under random kills, pauses and API faults
	CGO_ENABLED=1 go test -tags soak -count=1 -timeout=40m -run Soak -v ./test/durable

bench: ## Measure podsvc beside kubectl and helm, and under thousands of jobs; narrow it with BENCH
	go test -tags bench -count=1 -run SimulatedNodes ./test/cluster
	go test -tags bench -run '^$$' -bench '$(BENCH)' -skip Verdicts -benchtime 1x -timeout 90m ./test/bench

bench-verdicts: BENCH = Verdicts
bench-verdicts: ## Play failures and recoveries on a real node for podsvc, kubectl and helm; BENCH=ChartVerdicts plays only a chart's
	go test -tags bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 30m ./test/bench

bench-traffic: ## Count the requests that fail while podsvc, kubectl and helm change an app; shorten it with ROUNDS
	go test -tags bench -count=1 -run Traffic -v -timeout 45m ./test/bench -rounds $(ROUNDS) -apps $(APPS)

fuzz: ## Fuzz each parser and the record decoder for FUZZTIME
	for target in app/spec:Request app/spec:Quantity jobs:ParseCursor jobs/kubestore:Decode; do \
		go test -run '^$$' -fuzz "^Fuzz$${target#*:}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 0s "./internal/$${target%:*}"; \
	done

fixtures: ## Record the pods and timelines that the verdicts are tested on, from a real node; narrow it with ONLY
	go run ./test/fixtures -only '$(ONLY)'
	go test ./internal/scheduler ./internal/check -run TestAReplay -update

generate: ## Regenerate the code that comes from api/openapi.yaml
	go generate ./...

lint: ## Run golangci-lint on all Go code, biome on the page, and ruff and mypy on the module for Hephy
	linter=$$($(TOOL) golangci-lint); "$$linter" run $(PACKAGES)
	linter=$$($(TOOL) biome); "$$linter" lint --error-on-warnings
	linter=$$($(TOOL) ruff); "$$linter" check --no-cache contrib/hephy
	checker=$$($(TOOL) mypy); cd contrib/hephy && "$$checker"
