#!/usr/bin/env bash
# Installs what `npm run test:deploy` needs into .hub/: moto and Node 24 from conda-forge, AWS's runtime client from npm.
set -euo pipefail

# moto leaves the last three optional, and needs them to run state machines and to load its Lambda service.
packages=(nodejs=24 moto=5.1.22 pyyaml antlr4-python3-runtime=4.13 jsonpath-ng docker-py)
runtime_client=aws-lambda-ric@4.0.2
prefix="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.hub"
stamp="$prefix/installed"

if [[ -f $stamp && $(<"$stamp") == "${packages[*]} $runtime_client" ]]; then
  exit 0
fi

if ! command -v micromamba >/dev/null; then
  echo "The deployment tests need micromamba to install ${packages[*]} from conda-forge, and it is not on the PATH." >&2
  echo "Install it (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) and try again." >&2
  exit 1
fi

echo "Installing ${packages[*]} $runtime_client into $prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
# Its install script would compile curl, for an addon that test/deploy/hub/runtime-api.cjs stands in for.
npm install --prefix "$prefix/runtime" --ignore-scripts --no-audit --no-fund --loglevel error "$runtime_client"
echo "${packages[*]} $runtime_client" >"$stamp"
