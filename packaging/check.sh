#!/usr/bin/env bash
# Installs a clone of this tree in each way that a user can, and runs the demo
# once the clone is gone. For Linux.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
clone=$scratch/clone prefix="$scratch/a prefix" arch=$(go env GOARCH)

fail() {
  echo "$1" >&2
  exit 1
}

# A repository of its own, so that uncommitted changes are tried too.
origin=(git --git-dir="$scratch/origin" --work-tree=. -c user.name=check -c user.email=check@localhost -c commit.gpgsign=false)
git init --quiet --bare "$scratch/origin"
"${origin[@]}" add --all
"${origin[@]}" commit --quiet --no-verify --message snapshot
git clone --quiet "file://$scratch/origin" "$clone"

export PGO=off # with the profile, every library would be compiled again
make -s -C "$clone" install PREFIX="$prefix" VERSION=v0.0.1
make -s -C "$clone" dist PLATFORMS="linux/$arch" VERSION=v0.0.1 >/dev/null
mv "$clone/dist" "$clone/Makefile" "$scratch"
rm -rf "$clone"
cd "$scratch"

(cd dist && sha256sum --check --quiet SHA256SUMS)
mkdir archive
tar -C archive --strip-components=1 -xzf dist/*.tar.gz
dpkg-deb --extract dist/*.deb deb

for binary in "$prefix/bin" "$scratch/archive" "$scratch/deb/usr/bin"; do
  binary+=/kafka-adapter
  [[ $(go version -m "$binary") == *CGO_ENABLED=0* ]] || fail "$binary is not static"
  [[ $("$binary" version) == *v0.0.1* ]] || fail "$binary does not know its version"
  story=$(env -i "$binary" demo)
  [[ $story == *'"topic":"invoices"'* ]] || fail "the demo of $binary made no invoices"
done
for root in "$prefix" deb/usr; do
  [ -s "$root/share/bash-completion/completions/kafka-adapter" ] || fail "$root has no completion"
done

make -s uninstall PREFIX="$prefix"
[ -z "$(find "$prefix" -type f)" ] || fail "make uninstall left files in the prefix"
