#!/bin/sh
# Builds an archive and a bill of materials for each platform, and their checksums. `make release` calls it.
# Usage: hack/release.sh VERSION FOLDER OS/ARCH...
set -eu

[ $# -ge 3 ] || { echo "Usage: $0 VERSION FOLDER OS/ARCH..." >&2; exit 2; }
version=$1
mkdir -p "$2"
dist=$(cd "$2" && pwd)
shift 2
cd "$(dirname "$0")/.."

for platform; do
  go tool dist list | grep -qxF -- "$platform" || { echo "$platform is not in \`go tool dist list\`." >&2; exit 2; }
done

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' INT TERM
mkdir "$stage/content" "$stage/archives"
cp LICENSE README.md "$stage/content"

for platform; do
  os=${platform%/*} arch=${platform#*/}
  archive=landscaper-gardenlet_${version}_${os}_$arch.tar.gz
  echo "Building $archive. With an empty Go cache this takes about 5 minutes on two cores."
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -buildvcs=false -ldflags "-s -w -X main.version=$version" \
    -o "$stage/content/landscaper-gardenlet" ./cmd/landscaper-gardenlet
  # COPYFILE_DISABLE keeps macOS's extended attributes out.
  COPYFILE_DISABLE=1 tar -C "$stage/content" -czf "$stage/archives/$archive" landscaper-gardenlet LICENSE README.md
  go run ./hack/sbom "$stage/content/landscaper-gardenlet" "$version" >"$stage/archives/${archive%.tar.gz}.cdx.json"
done

cd "$stage/archives"
if command -v sha256sum >/dev/null; then sha256sum -- landscaper-*; else shasum -a 256 -- landscaper-*; fi >checksums.txt
# Only a complete release replaces the last one.
rm -f "$dist"/landscaper-gardenlet_*.tar.gz "$dist"/landscaper-gardenlet_*.cdx.json
mv -- * "$dist"
echo "The archives, their bills of materials and checksums.txt are in $dist."
