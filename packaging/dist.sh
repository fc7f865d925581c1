#!/usr/bin/env bash
# Builds the release files into dist/: an archive for each platform, a .deb for
# each Linux one, and SHA256SUMS. Needs Go, tar, zip and dpkg-deb.
#
# Usage: packaging/dist.sh VERSION [OS/ARCH...]
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:?usage: packaging/dist.sh VERSION [OS/ARCH...]}
shift
platforms=("$@")
[ $# -gt 0 ] || platforms=({linux,darwin,windows}/{amd64,arm64})

for tool in tar zip dpkg-deb; do
  command -v "$tool" >/dev/null || { echo "make dist needs $tool; install it and try again" >&2; exit 1; }
done

# A Debian version starts with a digit, which a bare commit id may not.
case $version in
  v[0-9]*) deb_version=${version#v} ;;
  [0-9]*.*) deb_version=$version ;;
  *) deb_version=0~$version ;;
esac

dist=$PWD/dist
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf "$dist"
mkdir -p "$dist" "$stage/completions"
umask 022

CGO_ENABLED=0 go build -trimpath -o "$stage/host" ./cmd/kafka-adapter
"$stage/host" completion bash >"$stage/completions/kafka-adapter"
"$stage/host" completion zsh >"$stage/completions/_kafka-adapter"
"$stage/host" completion fish >"$stage/completions/kafka-adapter.fish"

make_deb() {
  local from=$1 arch=$2 root=$stage/deb-$2
  local share=$root/usr/share
  mkdir -p "$root"/{DEBIAN,usr/bin} "$share"/{doc/kafka-adapter,bash-completion/completions,zsh/vendor-completions,fish/vendor_completions.d}
  cp "$from/kafka-adapter" "$root/usr/bin/"
  cp -R "$from"/{README.md,CHANGELOG.md,docs,examples,packaging} "$share/doc/kafka-adapter/"
  cp "$from/completions/kafka-adapter" "$share/bash-completion/completions/"
  cp "$from/completions/_kafka-adapter" "$share/zsh/vendor-completions/"
  cp "$from/completions/kafka-adapter.fish" "$share/fish/vendor_completions.d/"
  cat >"$root/DEBIAN/control" <<CONTROL
Package: kafka-adapter
Version: $deb_version
Architecture: $arch
Maintainer: The kafka-adapter maintainers
Section: net
Priority: optional
Recommends: ca-certificates
Description: Connects transformation maps to Apache Kafka
 GET, PUT, card overrides and launcher watches, in the command language of
 IBM Transformation Extender's Kafka adapter.
CONTROL
  dpkg-deb --root-owner-group -Zgzip --build "$root" "$dist/kafka-adapter_${deb_version}_$arch.deb" >/dev/null
}

for platform in "${platforms[@]}"; do
  os=${platform%/*} arch=${platform#*/}
  name=kafka-adapter_${version}_${os}_$arch
  mkdir "$stage/$name"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -pgo="${PGO:-off}" -trimpath -ldflags "-s -w -X main.version=$version" -o "$stage/$name/" ./cmd/kafka-adapter
  cp -R README.md CHANGELOG.md docs examples "$stage/completions" "$stage/$name/"
  mkdir "$stage/$name/packaging"
  cp -R packaging/deploy "$stage/$name/packaging/"
  find "$stage/$name/examples" -name '*_test.go' -delete
  if [ "$os" = windows ]; then
    (cd "$stage" && zip -qr "$dist/$name.zip" "$name")
  else
    tar -C "$stage" -czf "$dist/$name.tar.gz" "$name"
  fi
  [ "$os" != linux ] || make_deb "$stage/$name" "$arch"
done

cd "$dist"
sha256sum kafka-adapter_* | tee SHA256SUMS
