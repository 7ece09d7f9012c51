#!/bin/bash
# Stands in for every program that would reach the network or change the machine. It is linked under each one's name,
# and keeps the state of the pretended system in files below $DESTDIR/state.
program=${0##*/}
state=$DESTDIR/state
echo "$program $*" >>"$CALLS"

operands=()
for word in "$@"; do [[ $word == -* || $word == *::* ]] || operands+=("$word"); done
verb=${operands[0]:-}
targets=("${operands[@]:1}")

# A call that is told to fail does part of its work first, where it has any to do.
fail_if_asked() { if [[ -n ${FAIL_ON:-} && "$program $verb ${targets[*]}" =~ $FAIL_ON ]]; then exit 42; fi; }

install_package() {
  local name=$1 version=1.0-1
  if [[ $1 =~ ^([a-z.-]+)[=-]([0-9].*)$ ]]; then name=${BASH_REMATCH[1]} version=${BASH_REMATCH[2]%-\*}; fi
  [[ $version == *-* ]] || version=$version-1
  echo "$version" >"$state/packages/$name"
  if [ "$name" = kubeadm ]; then echo 1.0-1 >"$state/packages/cri-tools"; fi
}

answer_request() {
  local url=${*: -1}
  case $url in
    */latest/api/token) echo session ;;
    */meta-data/instance-id) echo "${INSTANCE_ID:-i-0abc}" ;;
    */meta-data/instance-type) echo m6i.large ;;
    */meta-data/placement/availability-zone) echo us-east-1a ;;
    */meta-data/local-ipv4) echo 10.0.1.7 ;;
    */meta-data/ipv6) echo 2001:db8::7 ;;
    */meta-data/local-hostname) echo ip-10-0-1-7.ec2.internal ;;
    */meta-data/services/domain) echo amazonaws.com ;;
    */security-credentials/) echo node ;;
    */security-credentials/node)
      printf '{\n  "AccessKeyId" : "AKID",\n  "SecretAccessKey" : "se/cr+et",\n  "Token" : "role=="\n}'
      ;;
    https://ssm.us-east-1.amazonaws.com/)
      [ "$(cat)" = $'user = "AKID:se/cr+et"\nheader = "X-Amz-Security-Token: role=="' ] || exit 22
      if [ -n "${SSM_ERROR:-}" ]; then printf '{"__type":"%s"}' "$SSM_ERROR" && return; fi
      printf '{"Parameter":{"Type":"SecureString","Value":"%s","Version":1}}' "${JOIN_TOKEN:-abcdef.0123456789abcdef}"
      ;;
    */Release.key) echo 'a signing key' >"${*: -2:1}" ;;
    *) exit 22 ;;
  esac
}

case $program:$verb in
  apt-get:install | dnf:install) for name in "${targets[@]}"; do install_package "$name" && fail_if_asked; done ;;
  apt-get:remove | dnf:remove) (cd "$state/packages" && rm "${targets[@]}") || exit ;;
  dnf:list) exit 1 ;;
  dpkg-query:* | rpm:*)
    [ "$program" = rpm ] || status='installed '
    for file in "$state"/packages/*; do read -r version <"$file" && echo "${status:-}${file##*/} $version"; done
    ;;
  apt-mark:showhold) if [ -e "$state/held/${targets[0]}" ]; then echo "${targets[0]}"; fi ;;
  apt-mark:hold) : >"$state/held/${targets[0]}" ;;
  apt-mark:unhold) rm "$state/held/${targets[0]}" ;;
  systemctl:is-enabled) [ -e "$state/enabled/${targets[0]}" ] || exit ;;
  systemctl:is-active) [ -e "$state/active/${targets[0]}" ] || exit ;;
  systemctl:enable) : >"$state/enabled/${targets[0]}" ;;
  systemctl:disable) rm -f "$state/enabled/${targets[0]}" ;;
  systemctl:stop) rm -f "$state/active/${targets[0]}" ;;
  # A running unit shows the configuration that it started with.
  systemctl:start | systemctl:restart) cat "$DESTDIR/etc/${targets[0]}"/* >"$state/active/${targets[0]}" 2>/dev/null ;;
  swapon:*) if [ "$1" = -a ]; then grep '^[^#].* swap ' "$DESTDIR/etc/fstab" >"$state/swap"; else cat "$state/swap"; fi ;;
  swapoff:*) : >"$state/swap" ;;
  getenforce:*) cat "$state/selinux" ;;
  setenforce:1) echo Enforcing >"$state/selinux" ;;
  setenforce:0) echo Permissive >"$state/selinux" ;;
  modprobe:*) if [ "$1" = -r ]; then rmdir "$DESTDIR/sys/module/$verb"; else mkdir "$DESTDIR/sys/module/$verb"; fi ;;
  sysctl:*=0) rm "$state/sysctl/${verb%%=*}" ;;
  sysctl:*=*) echo "${verb#*=}" >"$state/sysctl/${verb%%=*}" ;;
  sysctl:*) cat "$state/sysctl/$verb" 2>/dev/null || echo 0 ;;
  kubeadm:join) cp "${targets[0]}" "$DESTDIR/etc/kubernetes/kubelet.conf" ;;
  curl:*) answer_request "$@" ;;
  bootstrap.sh:* | jq:*) printf '%s\0' "$@" >"$state/$program" ;;
esac
fail_if_asked
