#!/usr/bin/env bash
# Runs the demo from a fresh clone. It needs no native back end, so none is fetched.
set -euo pipefail
cd "$(dirname "$0")/.."

bash scripts/setup.sh --no-native >&2
exec node dist/cli/main.js demo "$@"
