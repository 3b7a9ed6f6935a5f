#!/usr/bin/env bash
# Replaces FOLDER with an environment of conda-forge packages.
#
# usage: conda-create.sh FOLDER PACKAGE...
set -euo pipefail

# A relative prefix without a slash would be taken for the name of an environment elsewhere.
prefix=$(pwd -P)/${1:?usage: conda-create.sh FOLDER PACKAGE...}
shift
if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
  echo "micromamba, mamba or conda is needed to fetch $*" >&2
  exit 1
fi
echo "Fetching from conda-forge: $*"
rm -rf "$prefix"
"$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
