#!/usr/bin/env bash
# Builds the guest's disk, and what its stand-in repositories serve, into .peers/boot. Only this part needs Debian's archive.
set -euo pipefail

peers="$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)/.peers"
out="$peers/boot"
recipe=$(sha256sum <"${BASH_SOURCE[0]}")
if [[ -f $out/built && $(<"$out/built") == "$recipe" ]]; then exit 0; fi

echo "Building a Debian 12 guest in $out"
rm -rf "$out"
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"
guest="$work/guest"
mkdir -p "$out/www/debian" "$out/www/kubernetes/deb"

put() { install -D -m 644 /dev/stdin "$1"; }
index() { (cd "$1" && apt-ftparchive packages . >Packages && apt-ftparchive release . >"$work/Release" && mv "$work/Release" .); }

stock_system() {
  local packages=(ca-certificates cloud-init curl dbus e2fsprogs ifupdown iproute2 isc-dhcp-client kmod
    linux-image-cloud-amd64 netbase procps python3-jsonschema systemd systemd-sysv udev)
  mmdebstrap --quiet --variant=apt --include="${packages[*]}" bookworm "$guest"
  cp "$guest"/boot/vmlinuz-* "$out/kernel"
  cp "$guest"/boot/initrd.img-* "$out/initrd"
}

debian_mirror() {
  mkdir -p "$work/lists/partial" "$work/debs/partial"
  local apt=(apt-get -qq -o "Dir::State::status=$guest/var/lib/dpkg/status" -o "Dir::State::Lists=$work/lists"
    -o "Dir::Cache=$work" -o "Dir::Cache::archives=$work/debs" -o APT::Sandbox::User=root)
  "${apt[@]}" update || true
  "${apt[@]}" -y --download-only --no-install-recommends install \
    chrony conntrack containerd containernetworking-plugins ethtool iptables socat
  # apt puts a version's epoch into the file name, percent-encoded.
  for deb in "$work"/debs/*.deb; do cp "$deb" "$out/www/debian/$(basename "${deb//%/_}")"; done
  index "$out/www/debian"
}

# conda-forge's binaries, with the units and the layout of the Kubernetes project's packages.
kubernetes_repository() {
  local version repository="$out/www/kubernetes/deb"
  version=$("$peers/bin/kubeadm" version -o short)
  for name in kubelet kubeadm kubectl; do
    install -D "$peers/bin/$name" "$work/$name/usr/bin/$name"
    printf '%s\n' "Package: $name" "Version: ${version#v}-1.1" 'Architecture: amd64' 'Maintainer: nodeyard' \
      "Description: $name" | put "$work/$name/DEBIAN/control"
  done
  echo 'Depends: containernetworking-plugins, ethtool, iptables, mount' >>"$work/kubelet/DEBIAN/control"
  mkdir -p "$work/kubelet/opt/cni" "$work/kubelet/etc/kubernetes/manifests"
  ln -s /usr/lib/cni "$work/kubelet/opt/cni/bin"
  put "$work/kubelet/usr/lib/systemd/system/kubelet.service" <<'UNIT'
[Unit]
Description=kubelet: The Kubernetes Node Agent
StartLimitIntervalSec=0
[Service]
ExecStart=/usr/bin/kubelet
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target
UNIT
  put "$work/kubeadm/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf" <<'UNIT'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
UNIT
  for name in kubelet kubeadm kubectl; do dpkg-deb -Znone --root-owner-group -b "$work/$name" "$repository" >/dev/null; done
  index "$repository"

  mkdir -m 700 "$work/keys"
  local gpg=(gpg --quiet --batch --homedir "$work/keys")
  "${gpg[@]}" --passphrase '' --quick-generate-key nodeyard rsa2048 sign never
  "${gpg[@]}" --clearsign --output "$repository/InRelease" "$repository/Release"
  "${gpg[@]}" --armor --export >"$repository/Release.key"
  gpgconf --homedir "$work/keys" --kill gpg-agent
}

stand_in_certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=stand-ins \
    -addext 'subjectAltName=DNS:pkgs.k8s.io,DNS:ssm.us-east-1.amazonaws.com,DNS:registry.k8s.io,DNS:nvcr.io' \
    -keyout "$out/web.key" -out "$out/web.crt" 2>/dev/null
  cp "$out/web.crt" "$guest/usr/local/share/ca-certificates/"
  chroot "$guest" update-ca-certificates >/dev/null
}

disk() {
  put "$guest/etc/apt/sources.list" <<<'deb [trusted=yes] http://mirror.test/debian/ /'
  put "$guest/etc/apt/apt.conf.d/90lean" <<<'APT::Install-Recommends "false";'
  put "$guest/etc/fstab" <<<'/dev/vda / ext4 defaults 0 0'
  put "$guest/etc/hosts" <<<'127.0.0.1 localhost'
  put "$guest/etc/network/interfaces" <<<'source /etc/network/interfaces.d/*'
  put "$guest/etc/resolv.conf" <<<'nameserver 10.77.0.1'
  # On a slow guest, cloud-init can drop its first DHCP lease after ifupdown has taken the lasting one.
  put "$guest/etc/cloud/cloud.cfg.d/90-guest.cfg" <<'CONFIG'
datasource_list: [Ec2]
locale: false
ssh_genkeytypes: []
apt: { preserve_sources_list: true }
bootcmd:
  - ip link set eth0 up
  - ip address replace 10.77.0.5/24 dev eth0
  - ip route replace default via 10.77.0.1
CONFIG
  mkfs.ext4 -q -d "$guest" "$out/disk.img" 8G >/dev/null
}

stock_system
debian_mirror
kubernetes_repository
stand_in_certificate
tar -C / -h -cf "$out/layer.tar" bin/busybox
disk
echo "$recipe" >"$out/built"
