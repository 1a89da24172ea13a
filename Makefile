# docs/development.md describes these targets.

export STACKRUN_TOOLS := $(or $(STACKRUN_TOOLS),$(CURDIR)/.tools)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
SEEDS ?= 20
FAULT_SEEDS ?= 200

CORE_TOOLS := tofu terraform terragrunt terragrunt-legacy actionlint \
	provider-external provider-local provider-null provider-random provider-time
AWS_TOOLS := moto_server provider-aws

# gcs:: sources use HTTP. Without the client's gRPC half, the binary is a fifth smaller and starts sooner.
TAGS := disable_grpc_modules
GO_FLAGS = $(BUILDFLAGS) -tags $(TAGS) -ldflags '-X stackrun/internal/cli.version=$(VERSION)'

# The test cache cannot see what the binary under test is made of, hence -count=1.
GO_TEST = STACKRUN_BIN="$(CURDIR)/bin/stackrun" go test -count=1 -timeout=$(TIMEOUT) $(TESTFLAGS)
TIMEOUT ?= 30m

# Linking a test binary is slow, so a suite takes only the packages that use its build tag.
tagged = $(sort $(dir $(shell grep -rlE --include='*_test.go' '^//go:build.*$(1)' ./cmd ./internal ./runner ./stack)))

.PHONY: build install demo test test-aws test-browser test-faults test-gitlab test-long test-oracle test-race lint bench dist tools clean

build:
	go build $(GO_FLAGS) -o bin/stackrun ./cmd/stackrun

install:
	go install $(GO_FLAGS) ./cmd/stackrun

demo: build
	@scripts/tools tofu
	@PATH="$(CURDIR)/bin:$$STACKRUN_TOOLS/bin:$$PATH" scripts/demo

test: build
	@scripts/tools $(CORE_TOOLS)
	$(GO_TEST) ./...

test-aws: build
	@scripts/tools $(CORE_TOOLS) $(AWS_TOOLS)
	$(GO_TEST) -tags aws -run '^TestAWS' $(call tagged,aws)

test-browser:
	$(GO_TEST) -tags browser -run '^TestBrowser' $(call tagged,browser)

test-faults: build
	@scripts/tools $(CORE_TOOLS)
	FAULT_SEEDS=$(FAULT_SEEDS) $(GO_TEST) -run '^TestFaults$$' ./internal/e2e

test-gitlab: build
	@scripts/tools $(CORE_TOOLS) gitlab-ci-local
	$(GO_TEST) -tags gitlab -run '^TestGitLab' $(call tagged,gitlab)

test-long:
	STACKRUN_SEEDS=$(SEEDS) RAPID_CHECKS=$(SEEDS)00 $(MAKE) test TIMEOUT=6h

# Two random stacks for each of ORACLE_SEEDS, one on each engine.
ORACLE_SEEDS ?= 150
test-oracle: TIMEOUT = 6h
test-oracle: build
	@scripts/tools $(CORE_TOOLS)
	STACKRUN_SEEDS=$(ORACLE_SEEDS) $(GO_TEST) ./internal/preview/oracle

test-race:
	GORACE=atexit_sleep_ms=0 $(MAKE) test BUILDFLAGS=-race TESTFLAGS=-race TIMEOUT=2h

# The linter's cache holds absolute paths, so one shared between checkouts reports another's files.
lint:
	@scripts/tools golangci-lint
	go vet -tags aws,browser,gitlab ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" "$$STACKRUN_TOOLS/bin/golangci-lint" run ./...

# For example: make bench BENCH='-cases chain,find -runs 3'
bench: build
	STACKRUN_BIN="$(CURDIR)/bin/stackrun" go run ./bench $(BENCH)

dist:
	TAGS=$(TAGS) scripts/dist '$(VERSION)'

tools:
	@scripts/tools $(CORE_TOOLS) $(AWS_TOOLS) gitlab-ci-local golangci-lint

clean:
	rm -rf bin dist
