#!/bin/sh
# Fails if a Go program that compiles against the released version's public packages might not compile against today's.
set -eu

cd "$(dirname "$0")/.."
apidiff=$(hack/install-tools.sh apidiff)
released=$(hack/released.sh source)
old=$(mktemp)
trap 'rm -f "$old"' EXIT

packages=$(cd "$released" && go list ./imports/... ./pkg/...)
status=0
for package in $packages; do
	echo "apidiff $package"
	(cd "$released" && "$apidiff" -w "$old" "$package")
	# apidiff exits with 0 whatever it finds.
	changes=$("$apidiff" -incompatible "$old" "$package")
	if [ -n "$changes" ]; then
		printf 'These changes break callers of the released version:\n%s\n' "$changes" >&2
		status=1
	fi
done
exit $status
