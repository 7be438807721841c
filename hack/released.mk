.PHONY: released-binary check-api

tools: released-binary
check: check-api

released-binary:
	@hack/released.sh binary >/dev/null

check-api:
	@hack/check-api.sh
