#!/usr/bin/env bash
# Boots real nodes from nodeyard's user data. Needs root on x86-64 Debian 12, /dev/net/tun, micromamba and 4 GB of memory.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PATH="$PATH:/usr/sbin:/sbin"

if [[ $EUID -ne 0 || ! -c /dev/net/tun ]]; then
  echo "The boot tests need root and /dev/net/tun, to give a virtual machine a network of its own." >&2
  exit 1
fi

tools=(apt-utils busybox-static dnsmasq-base e2fsprogs gnupg iproute2 mmdebstrap openssl qemu-system-x86)
if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "${tools[@]}" 2>&1 | sort -u) != installed ]]; then
  apt-get -qq update || true
  DEBIAN_FRONTEND=noninteractive apt-get -qqy install --no-install-recommends "${tools[@]}"
fi
bash scripts/install-peers.sh
bash test/boot/vm/build-image.sh

# The tests check that this network is empty. Nothing that they start outlives the PID namespace.
exec unshare --net --pid --mount --fork --mount-proc --kill-child \
  node_modules/.bin/vitest run --config test/boot/vm/vitest.config.ts "$@"
