.DEFAULT_GOAL := help
.PHONY: help build install test lint sandbox demo dist bench fuzz picture generate

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build hull and datadiff into bin/
	go build -o bin/ ./cmd/...

install: ## Install hull and datadiff into Go's bin folder
	go install -buildvcs=auto ./cmd/...

test: ## Run every test, with a real control plane on loopback
	@scripts/tools.sh >/dev/null
	go test -timeout 30m ./...

lint: ## Run gofmt, go vet and golangci-lint
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "run gofmt -w on:" $$files >&2; exit 1; }
	go vet ./...
	bin=$$(scripts/tools.sh lint) && "$$bin/golangci-lint" run --allow-parallel-runners ./...

sandbox: ## Run a throwaway cluster until Ctrl-C
	@go run ./tools/sandbox

demo: build ## Show hull at work on a throwaway cluster
	@PATH="$(CURDIR)/bin:$$PATH" go run ./tools/sandbox -- scripts/demo.sh

dist: ## Build release archives into dist/ (PLATFORMS="linux/amd64 ...")
	scripts/dist.sh $(PLATFORMS)

bench: build ## Measure hull against Helm, kubectl and dyff (MODES="peers far large", ONLY=regexp)
	GOBIN="$(CURDIR)/bin" go install github.com/homeport/dyff/cmd/dyff@v1.12.0
	@for mode in $(or $(MODES),peers far large); do PATH="$(CURDIR)/bin:$$PATH" go run ./tools/bench -mode $$mode -only '$(ONLY)' || exit; done

fuzz: ## Run each fuzzer for FUZZTIME (2m)
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' internal | while IFS=': ' read -r file _ name; do \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$name$$" -fuzztime $(or $(FUZZTIME),2m) || exit; done

picture: build ## Redraw the README's picture of drift
	@PATH="$(CURDIR)/bin:$$PATH" go run ./tools/sandbox -- sh -c 'scripts/picture.sh >docs/drift.svg'

generate: ## Rewrite the generated files
	go generate ./...
