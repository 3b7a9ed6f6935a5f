#!/usr/bin/env bash
# Installs the programs that the tests use, where they are missing.
#
# usage: install-test-tools.sh debian|conda
set -euo pipefail
cd "$(dirname "$0")/.."

# Each is PROGRAM=PACKAGE.
DEBIAN=(redis-server=redis-server kcat=kcat prometheus=prometheus promtool=prometheus chromium=chromium
  java=default-jre-headless mvn=maven openssl=openssl g++=g++ git=git ps=procps)
NODE_LTS=26

fail() {
  echo "error: $1" >&2
  exit 1
}

install_debian() {
  local entry packages=() as_root=()
  for entry in "${DEBIAN[@]}"; do
    command -v "${entry%=*}" >/dev/null || packages+=("${entry#*=}")
  done
  [[ ${#packages[@]} == 0 ]] && return
  command -v apt-get >/dev/null || fail "the tests need these on PATH (Debian's names): ${packages[*]}"
  if [[ $EUID != 0 ]]; then
    sudo -n true 2>/dev/null || fail "run this first: sudo apt-get install ${packages[*]}"
    as_root=(sudo -n)
  fi
  echo "Installing ${packages[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3
    -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${packages[@]}" >/dev/null
}

# dbt's adapter for DuckDB comes from PyPI, into a Python of its own. From 1.12, dbt downloads a parser from
# GitHub while it installs.
install_dbt() {
  bash scripts/conda-create.sh .tools/dbt python=3.12 pip
  .tools/dbt/bin/python -m pip install --quiet --root-user-action ignore 'dbt-core~=1.11.0' dbt-duckdb
}

# Only .tools/ops/bin goes on PATH. The rest have folders of their own, so as not to hide the user's Node or Redis.
install_conda() {
  [[ -x .tools/ops/bin/helm && -x .tools/ops/bin/docker-compose ]] ||
    bash scripts/conda-create.sh .tools/ops kubernetes-helm docker-compose
  [[ -x .tools/cluster/bin/kube-apiserver && -x .tools/cluster/bin/etcd ]] ||
    bash scripts/conda-create.sh .tools/cluster kubernetes-server etcd
  [[ -x .tools/valkey/bin/valkey-server ]] || bash scripts/conda-create.sh .tools/valkey valkey-server
  [[ $(.tools/node-lts/bin/node --version 2>/dev/null) == "v$NODE_LTS".* ]] ||
    bash scripts/conda-create.sh .tools/node-lts "nodejs=$NODE_LTS"
  [[ -x .tools/dbt/bin/dbt ]] || install_dbt
}

case ${1:-} in
  debian) install_debian ;;
  conda) install_conda ;;
  *) fail 'usage: install-test-tools.sh debian|conda' ;;
esac
