.PHONY: check-schema
check: check-schema

check-schema:
	go run ./hack/schema -check
