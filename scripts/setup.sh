#!/usr/bin/env bash
# Takes a fresh clone to a built one. Running it again does only what is missing.
#
# usage: setup.sh [--no-native]
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1:-} in
  '') native=true ;;
  --no-native) native=false ;;
  *)
    echo "error: unknown option $1; the only one is --no-native" >&2
    exit 2
    ;;
esac

if ! command -v node >/dev/null || ! command -v npm >/dev/null; then
  echo 'error: Node.js 20.19 or later is needed, with npm' >&2
  exit 1
fi
IFS=. read -r major minor _ <<<"$(node -p process.versions.node)"
if ((major < 20 || (major == 20 && minor < 19))); then
  echo "error: Node.js 20.19 or later is needed, and this is $(node --version)" >&2
  exit 1
fi

install_packages() {
  # `npm ci` would empty a linked folder, which other checkouts may be using.
  [[ -L node_modules ]] && return
  local stamp=node_modules/.installed-lock.json
  cmp -s package-lock.json $stamp && return
  echo 'Installing npm packages'
  # Without their scripts, the native back ends stay installed where their downloads would fail.
  npm ci --ignore-scripts --include=dev --include=optional --no-audit --no-fund --loglevel=error
  cp package-lock.json $stamp
}

# Its own installer fetches a prebuilt binary: the way on macOS and Windows, or with no conda. That of faiss-node leaks.
download_tfjs() {
  node -e 'require("@tensorflow/tfjs-node")' 2>/dev/null && return
  echo 'Trying the installer of @tensorflow/tfjs-node'
  npm rebuild @tensorflow/tfjs-node >>node_modules/.addon-installers.log 2>&1
}

if $native; then
  bash scripts/build-native.sh --libraries-only &
  libraries=$!
fi
install_packages
rm -rf dist
npm run --silent build
if $native; then
  { wait $libraries && bash scripts/build-native.sh; } || {
    download_tfjs || echo 'notice: that failed too: see node_modules/.addon-installers.log' >&2
    echo 'notice: going on without some native back ends; everything works, more slowly' >&2
  }
fi
echo 'Built: run it with `npx tripstitch`'
