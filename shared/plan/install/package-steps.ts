import { command, quote } from '../user-data/shell.ts';
import type { StepBody } from './step.ts';

/**
 * The undo compares the lists of installed packages from before and after, so that it takes back dependencies and
 * upgrades too, and leaves alone what was there already. Without `--force-confold`, dpkg fails on a configuration
 * file that the request has written.
 */
export const PACKAGE_FUNCTIONS = `if command -v apt-get >/dev/null; then
  format=deb
  export DEBIAN_FRONTEND=noninteractive
  manage() { apt-get -qy -o DPkg::Lock::Timeout=300 -o Acquire::Retries=5 -o Dpkg::Options::=--force-confold --allow-downgrades --allow-change-held-packages "$@"; }
  installed() { dpkg-query -W -f '\${db:Status-Status} \${Package} \${Version}\\n' | sed -n 's/^installed //p'; }
  separator='='
else
  format=rpm
  manage() { "$(command -v dnf || echo yum)" -y --setopt=disable_excludes=kubernetes "$@"; }
  installed() { rpm -qa --qf '%{NAME} %{VERSION}-%{RELEASE}\\n' | sed '/^gpg-pubkey /d'; }
  separator=-
fi
restore_packages() {
  installed >"$work/now"
  mapfile -t added < <(awk 'NR == FNR { had[$1]; next } !($1 in had) { print $1 }' "$1" "$work/now")
  mapfile -t lost < <(grep -vxFf "$work/now" "$1" | tr ' ' "$separator")
  if [ \${#added[@]} -gt 0 ]; then manage remove "\${added[@]}" || return; fi
  if [ \${#lost[@]} -gt 0 ]; then manage install "\${lost[@]}"; fi
}
install_packages() {
  version=$1 missing=() before=$(mktemp -p "$work")
  shift
  installed >"$before"
  for name in "$@"; do
    present=$(awk -v name="$name" '$1 == name { print $2; exit }' "$before")
    if [ -z "$version" ]; then
      [ -n "$present" ] || missing+=("$name")
    elif [[ $present != "$version" && $present != "$version"-* ]]; then
      if [[ $format == deb && $version != *-* ]]; then missing+=("$name=$version-*"); else missing+=("$name$separator$version"); fi
    fi
  done
  if [ \${#missing[@]} -eq 0 ]; then return; fi
  on_undo restore_packages "$before"
  if [ $format = deb ]; then manage update; fi
  manage install "\${missing[@]}"
}`;

export const installPackages = (names: string[], version = ''): string =>
  `install_packages ${quote(version)} ${command(...names)}`;

export const packageStep = (names: string[], version?: string): StepBody => ({
  lines: [installPackages(names, version)],
  uses: [PACKAGE_FUNCTIONS],
});
