.DEFAULT_GOAL := help
.PHONY: help build install quick race test test-pods test-argocd lint sandbox demo tour screenshot image dist bench fuzz picture generate

CONCURRENT := ^TestScripts$$/^(controller|interruption)$$|^TestControllerFaults$$|^TestWatchAgreesWithDrift$$
WITH_PODS := ^TestPods|^Test(Scripts|Stories)$$/^pods$$

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build hull and datadiff into bin/
	go build -o bin/ ./cmd/...

install: ## Install hull and datadiff into Go's bin folder
	go install -buildvcs=auto ./cmd/...

quick: ## Run the tests that need no cluster
	go test -short ./internal/... ./api/... ./tools/...

race: ## Run those under the race detector, and the cluster tests of the concurrent parts
	@scripts/tools.sh >/dev/null
	go test -race -timeout 30m ./internal/... ./api/... ./tools/...
	go test -race -timeout 30m ./e2e -run '$(CONCURRENT)'

test: ## Run every test, with a real control plane on loopback
	@scripts/tools.sh >/dev/null
	@command -v chromium >/dev/null || echo "There is no chromium, so the test of hull watch's page is skipped."
	@if [ -n "$$HULL_TEST_VALS" ]; then scripts/tools.sh vals >/dev/null; else echo "The tests that run vals are skipped without HULL_TEST_VALS=1."; fi
	go test -timeout 45m ./...

test-pods: image ## Run the tests with real pods; this needs Linux and root
	go test -timeout 20m -parallel 8 ./e2e ./tools/sandbox -run '$(WITH_PODS)' -pods

test-argocd: ## Run the tests beside the real Argo CD; this needs Linux and root
	go test -timeout 20m ./e2e -run '^TestStories$$/^real-argocd$$' -argocd

lint: ## Run gofmt, go vet and golangci-lint
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "run gofmt -w on:" $$files >&2; exit 1; }
	go vet ./...
	bin=$$(scripts/tools.sh lint) && "$$bin/golangci-lint" run --allow-parallel-runners ./...

sandbox: ## Run a throwaway cluster until Ctrl-C
	@go run ./tools/sandbox

demo: build ## Show hull at work on a throwaway cluster
	@PATH="$(CURDIR)/bin:$$PATH" go run ./tools/sandbox -- scripts/demo.sh

tour: build ## Serve hull watch on a throwaway cluster that is edited as you look, until Ctrl-C
	@PATH="$(CURDIR)/bin:$$PATH" go run ./tools/sandbox -- scripts/tour.sh

screenshot: build ## Redraw the README's picture of hull watch; this needs chromium
	@PATH="$(CURDIR)/bin:$$PATH" go run ./tools/sandbox -- scripts/tour.sh docs/watch.png

image: ## Build hull's container image into bin/ (PUSH=registry.example/hull:1, ARCH=arm64, PACKAGES=folder)
	scripts/image.sh

dist: ## Build release archives into dist/ (PLATFORMS="linux/amd64 ...")
	scripts/dist.sh $(PLATFORMS)

bench: build ## Measure hull against Helm, kubectl and dyff (MODES="peers fleet far large", ONLY=regexp)
	GOBIN="$(CURDIR)/bin" go install github.com/homeport/dyff/cmd/dyff@v1.12.0
	@for mode in $(or $(MODES),peers fleet far large); do PATH="$(CURDIR)/bin:$$PATH" go run ./tools/bench -mode $$mode -only '$(ONLY)' || exit; done

fuzz: ## Run each fuzzer for FUZZTIME (2m), and the model-based test for STEPS (2000)
	go test ./e2e -run '^TestModel$$' -timeout 2h -model.steps $(or $(STEPS),2000) -model.seed $(or $(SEED),$$(date +%s))
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' internal | while IFS=': ' read -r file _ name; do \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$name$$" -fuzztime $(or $(FUZZTIME),2m) || exit; done

picture: build ## Redraw the README's picture of drift
	@PATH="$(CURDIR)/bin:$$PATH" go run ./tools/sandbox -- sh -c 'scripts/picture.sh >docs/drift.svg'

generate: ## Rewrite the generated files
	go generate ./...
