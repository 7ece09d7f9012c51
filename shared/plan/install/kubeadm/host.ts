import type { Kubeadm } from '../../../spec/request/kubeadm.ts';
import { KERNEL_DEFAULTS } from '../../user-data/kubelet/image-defaults.ts';
import { command } from '../../user-data/shell.ts';
import { FILE_FUNCTIONS, putFile } from '../file-steps.ts';
import { installPackages, PACKAGE_FUNCTIONS } from '../package-steps.ts';
import type { StepBody } from '../step.ts';

const EDIT_FILE = `edit_file() {
  if [ ! -f "$1" ]; then return; fi
  sed -E "$2" "$1" >"$work/edited"
  put_file "$1" "$(stat -L -c %a "$1")" <"$work/edited"
}`;

/** RPM images come with curl-minimal, which conflicts with the package called curl. */
export const basePackages: StepBody = {
  lines: [
    'if [ $format = deb ]; then',
    `  ${installPackages(['ca-certificates', 'curl', 'conntrack', 'socat'])}`,
    'else',
    `  ${installPackages(['ca-certificates', 'conntrack-tools', 'socat'])}`,
    'fi',
  ],
  uses: [PACKAGE_FUNCTIONS],
};

export const swapOff: StepBody = {
  lines: [
    'if [ -n "$(swapon --noheadings --show)" ]; then',
    '  on_undo swapon -a',
    '  swapoff -a',
    'fi',
    // Edited after swapoff, so that the undo puts the entries back before swapon reads them.
    String.raw`edit_file "$root/etc/fstab" 's/^([^#[:space:]]+\s+\S+\s+swap\s)/#\1/'`,
  ],
  uses: [...FILE_FUNCTIONS, EDIT_FILE],
};

export const selinuxPermissive: StepBody = {
  lines: [
    'if command -v getenforce >/dev/null && [ "$(getenforce)" = Enforcing ]; then',
    '  on_undo setenforce 1',
    '  setenforce 0',
    'fi',
    `edit_file "$root/etc/selinux/config" 's/^SELINUX=enforcing/SELINUX=permissive/'`,
  ],
  uses: [...FILE_FUNCTIONS, EDIT_FILE],
};

export function kernelModules({ kernelModules = [] }: Kubeadm): StepBody {
  const modules = [...new Set(['overlay', 'br_netfilter', ...kernelModules])];
  const load = `for module in ${command(...modules)}; do
  if [ -d "$root/sys/module/\${module//-/_}" ]; then continue; fi
  modprobe "$module"
  on_undo modprobe -r "$module"
done`;
  return {
    lines: [putFile('/etc/modules-load.d/kubernetes.conf', `${modules.join('\n')}\n`), load],
    uses: FILE_FUNCTIONS,
  };
}

const SET_SYSCTL = String.raw`set_sysctl() {
  old=$(sysctl -n "$1" | tr '\t' ' ')
  if [ "$old" = "$2" ]; then return; fi
  on_undo sysctl -qw "$1=$old"
  sysctl -qw "$1=$2"
}`;

export function sysctls({ sysctls, nodeIp }: Kubeadm, isKernelProtected: boolean): StepBody {
  const settings = Object.entries({
    ...(isKernelProtected && KERNEL_DEFAULTS),
    'net.bridge.bridge-nf-call-ip6tables': '1',
    'net.bridge.bridge-nf-call-iptables': '1',
    'net.ipv4.ip_forward': '1',
    ...(nodeIp === 'ipv6' && { 'net.ipv6.conf.all.forwarding': '1', 'net.ipv6.conf.default.forwarding': '1' }),
    ...sysctls,
  }).sort(([a], [b]) => (a < b ? -1 : 1));
  const file = settings.map(([name, value]) => `${name} = ${value}\n`).join('');
  return {
    lines: [
      putFile('/etc/sysctl.d/99-kubernetes.conf', file),
      ...settings.map(([name, value]) => command('set_sysctl', name, value)),
    ],
    uses: [...FILE_FUNCTIONS, SET_SYSCTL],
  };
}
