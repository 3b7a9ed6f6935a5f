#!/usr/bin/env bash
# Builds tfjs-node and faiss-node against conda-forge's libraries. Their own installers download binaries from
# outside the package registries, which closed networks refuse. Running it again does only what is missing.
#
# usage: build-native.sh [--libraries-only] [FOLDER]
#   FOLDER holds node_modules, and gets the libraries in .native (default: the current folder).
#   --libraries-only needs no node_modules, so it can run beside `npm ci`.
set -euo pipefail

libraries_only=false
if [[ ${1:-} == --libraries-only ]]; then
  libraries_only=true
  shift
fi
scripts=$(cd "$(dirname "$0")" && pwd)
cd "${1:-.}"
prefix=$(pwd -P)/.native
tfjs=node_modules/@tensorflow/tfjs-node
faiss=node_modules/faiss-node

fail() {
  echo "native back ends not built: $1" >&2
  exit 1
}

fetch_libraries() {
  [[ -f $prefix/.complete ]] && return
  [[ $(uname -sm) == 'Linux x86_64' ]] || fail "this script builds them on Linux x86_64, and this is $(uname -sm)"
  # The versions are those that the two addons' sources were written for.
  bash "$scripts/conda-create.sh" .native 'libtensorflow=2.15.0=cpu*' 'libfaiss=1.7.4=*cpu*' 'libblas=*=*openblas' ||
    fail 'their libraries could not be fetched'
  touch "$prefix/.complete"
}

# Both addons use Node-API, so one build serves every version of Node.
compile() {
  local addon=$1
  shift
  mkdir -p "$(dirname "$addon")"
  "${CXX:-g++}" -O2 -w -std=c++17 -shared -fPIC -I"$node_headers" -I"$prefix/include" \
    -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -o "$addon.part" "$@"
  mv "$addon.part" "$addon"
}

# With a second argument, the addon must export that.
loads() {
  node -e 'const [, path, name] = process.argv, addon = require(require("node:path").resolve(path));
    process.exitCode = Number(name !== undefined && !addon[name])' "$@" 2>/dev/null
}

build_tfjs() {
  local addon=$tfjs/lib/napi-v8/tfjs_binding.node
  loads $addon && return
  compile $addon -DNAPI_VERSION=8 $tfjs/binding/*.cc -ltensorflow -ltensorflow_framework
  loads $addon
}

# faiss-node never frees its copy of a search's queries. This build does, and says so, as tripstitch uses no other.
build_faiss() {
  local addon=$faiss/build/Release/faiss-node.node source=$faiss/build/faiss-mended.cc api
  loads $addon freesQueries && return
  api=$(cd $faiss && node -p 'require("node:path").dirname(require.resolve("node-addon-api"))')
  mkdir -p $faiss/build
  sed -e 's/^ *index_->search(nq, xq, k, D, I);$/& delete[] xq;/' \
    -e 's/^ *IndexFlatIP::Init(env, exports);$/& exports.Set("freesQueries", true);/' $faiss/src/faiss.cc >$source
  [[ $(grep -c 'delete\[\] xq' $source) == 1 ]]
  compile $addon -DNAPI_VERSION=6 -I"$api" $source -lfaiss
  loads $addon freesQueries
}

fetch_libraries
$libraries_only && exit 0

[[ -d $tfjs && -d $faiss ]] || fail 'their sources are missing; install with npm and --ignore-scripts'
command -v "${CXX:-g++}" >/dev/null || fail 'a C++ compiler (g++) is needed'
node_headers=$(node -p 'require("node:path").resolve(process.execPath, "../../include/node")')
[[ -f $node_headers/node_api.h ]] || fail "Node's headers are not in $node_headers"

build_tfjs &
tfjs_build=$!
build_faiss &
faiss_build=$!
failed=()
wait $tfjs_build || failed+=(tfjs-node)
wait $faiss_build || failed+=(faiss-node)
[[ ${#failed[@]} == 0 ]] || fail "${failed[*]} did not compile or load"
echo 'Native back ends are ready: tfjs-node, faiss-node'
