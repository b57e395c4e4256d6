GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)
NFPM_VERSION := v2.48.0
NFPM := bin/nfpm-$(NFPM_VERSION)
PACKAGES = $(shell go list -m -f '{{.Dir}}/...')
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
BUILD_FLAGS = -ldflags '-X main.version=$(VERSION)'
RELEASE_FLAGS = -trimpath -buildvcs=false -ldflags '-s -w -X main.version=$(VERSION)'

export CGO_ENABLED := 0

.PHONY: build install dist dist-check demo test lint layers layers-diff conformance campaign bench

build:
	go build $(BUILD_FLAGS) -o bin/halter ./app/cmd/halter

install:
	go install $(RELEASE_FLAGS) ./app/cmd/halter

TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# Archives and Debian packages; see docs/install.md.
dist: $(NFPM)
	@VERSION='$(VERSION)' TARGETS='$(TARGETS)' NFPM=$(NFPM) sh tools/dist/build.sh $(RELEASE_FLAGS)

dist-check:
	@VERSION='$(VERSION)' sh tools/dist/check.sh $(CHECKS)

$(NFPM):
	GOWORK=off GOBIN=$(CURDIR)/bin go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)
	mv bin/nfpm $@

demo: build
	@sh tools/demo/run.sh

test:
	@command -v chromium >/dev/null || echo "chromium is not on PATH, so the web console's tests are skipped"
	@ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || command -v initdb >/dev/null || echo "PostgreSQL is not installed, so the fleet's tests are skipped"
	go test work

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run $(PACKAGES)
	cd tools/peers && GOWORK=off $(abspath $(GOLANGCI_LINT)) run ./...

$(GOLANGCI_LINT):
	GOWORK=off GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/golangci-lint $@

layers:
	go run ./archtests/cmd/layers page

layers-diff:
	$(if $(BASE),,$(error name a revision to compare with: make layers-diff BASE=main))
	@go run ./archtests/cmd/layers diff '$(BASE)'

# Checks against outside data and programs; each is skipped where those are missing.
conformance:
	$(if $(DATA),,$(error name the data folder: make conformance DATA=FOLDER))
	HALTER_CONFORMANCE_DATA=$(abspath $(DATA)) go test -count=1 -v ./tools/conformance/... ./tools/zioconformance/...

CODEX_VERSION := 0.177.4
CODEX := bin/codex-$(CODEX_VERSION)

# Halter beside its peers; see docs/performance.md. With ARGS, the table of Zio beside starlark-go is left out.
bench: build $(CODEX)
	go build -o bin/bench/ ./tools/bench/...
	GOWORK=off go build -C tools/peers -o $(CURDIR)/bin/bench/ ./...
	@bin/bench/bench -codex $(CODEX) $(ARGS)
	@$(if $(ARGS),,echo && bin/bench/starlark)

$(CODEX):
	npm install --prefix $@.part --ignore-scripts --no-audit --no-fund --no-update-notifier @openai/codex@$(CODEX_VERSION)
	mv $@.part $@

KILLS ?= 1000
SEED ?= 1

# The crash campaign at full size; see docs/durability.md.
campaign:
	go test -count=1 -v -timeout 2h ./tools/campaign -full -kills $(KILLS) -seed $(SEED)
