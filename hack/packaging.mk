PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist

.PHONY: release check-workflows check-vet-long

release: ## Build archives and checksums into dist/; PLATFORMS=linux/amd64 chooses some
	@hack/release.sh '$(VERSION)' '$(DIST)' $(PLATFORMS)

check: check-workflows check-vet-long

check-workflows:
	@lint=$$(hack/install-tools.sh actionlint) && echo actionlint && "$$lint" .github/workflows/*.yaml

check-vet-long:
	go vet -tags=long ./...
