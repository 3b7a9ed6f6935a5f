#!/usr/bin/env bash
# Installs what the tests need, starts Kafka and Redis, and runs lint, types and tests.
#
# usage: test.sh [VITEST ARGUMENTS...]    With arguments, lint is left out.
set -euo pipefail
cd "$(dirname "$0")/.."

stage() { echo "== $1 (${SECONDS} s)"; }

fetch_kafka() {
  if command -v mvn >/dev/null; then node scripts/services.mjs fetch; fi
}

# The build checks the types. Lint needs nothing else, so it runs while the rest is downloading.
build_and_lint() {
  bash scripts/setup.sh || return
  # This shares conda's package cache with the setup, so it follows it.
  bash scripts/install-test-tools.sh conda &
  local conda=$! status=0
  if [[ $# == 0 ]]; then npm run --silent lint || status=$?; fi
  wait $conda && return $status
}

stage 'Installing, building and linting'
installs=()
bash scripts/install-test-tools.sh debian &
installs+=($!)
fetch_kafka &
installs+=($!)
build_and_lint "$@" &
installs+=($!)
installed=true
for pid in "${installs[@]}"; do wait "$pid" || installed=false; done
$installed
# Where Maven or the compiler has only just arrived, this does what had to be left out above.
fetch_kafka
if [[ -d .native ]]; then bash scripts/build-native.sh >/dev/null; fi

stage 'Starting Kafka and Redis'
# Services that this checkout was already running stay up.
if [[ ! -e .services/kafka/pid && ! -e .services/redis/pid ]]; then
  trap 'npm run --silent services:down' EXIT
fi
npm run --silent services:up

stage 'Tests'
npx vitest run "$@"
stage 'Done'
