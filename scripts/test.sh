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

stage 'Installing and building'
installs=()
bash scripts/install-test-tools.sh debian &
installs+=($!)
fetch_kafka &
installs+=($!)
# These two share conda's package cache, so one follows the other. The build checks the types.
{ bash scripts/setup.sh && bash scripts/install-test-tools.sh conda; } &
installs+=($!)
installed=true
for pid in "${installs[@]}"; do wait "$pid" || installed=false; done
$installed
# Where Maven or the compiler has only just arrived, this does what had to be left out above.
fetch_kafka
if [[ -d .native ]]; then bash scripts/build-native.sh >/dev/null; fi

if [[ $# == 0 ]]; then
  stage 'Lint'
  npm run --silent lint
fi

stage 'Starting Kafka and Redis'
# Services that this checkout was already running stay up.
if [[ ! -e .services/kafka/pid && ! -e .services/redis/pid ]]; then
  trap 'npm run --silent services:down' EXIT
fi
npm run --silent services:up

stage 'Tests'
npx vitest run "$@"
stage 'Done'
