#!/usr/bin/env bash
# Installs the outside programs that `npm run test:peers` checks nodeyard against into .peers/: cloud-init from Debian,
# and the others from conda-forge.
set -euo pipefail

packages=(kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 etcd shellcheck jq opentofu
  terraform-provider-aws=6 moto=5 botocore awscli=2 configobj jinja2 jsonpatch pyyaml requests)
prefix="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.peers"
stamp="$prefix/installed"

if [[ -f $stamp && $(<"$stamp") == "${packages[*]}" ]]; then
  exit 0
fi

if ! command -v micromamba >/dev/null; then
  echo "The peer tests need micromamba to install ${packages[*]} from conda-forge, and it is not on the PATH." >&2
  echo "Install it (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) and try again." >&2
  exit 1
fi
if ! command -v apt-get >/dev/null; then
  echo "The peer tests need Debian or Ubuntu, whose apt-get fetches cloud-init." >&2
  exit 1
fi

echo "Installing ${packages[*]} and cloud-init into $prefix"
rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"

# It is only unpacked, with package lists of its own, so that this needs no root and installs no service.
mkdir -p "$prefix/apt/partial"
apt=(apt-get -qq -o "Dir::State::Lists=$prefix/apt" -o "Dir::Cache=$prefix/apt" -o "APT::Sandbox::User=$(id -un)")
# One unreachable repository fails the update, and need not be the one that has cloud-init.
"${apt[@]}" update || true
(cd "$prefix/apt" && "${apt[@]}" download cloud-init && dpkg -x cloud-init_*.deb "$prefix/cloud-init")
rm -rf "$prefix/apt"

echo "${packages[*]}" >"$stamp"
