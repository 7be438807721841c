.PHONY: bench

bench: build tools ## Measure the job beside Helm, in 10 to 15 minutes; BENCHFLAGS='-only unchanged' chooses parts
	@go build -o bin/ ./test/bench ./test/bench/measure
	@bin/bench $(BENCHFLAGS)
