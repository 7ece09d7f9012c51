import { stringify } from 'smol-toml';
import type { Kubeadm } from '../../../spec/request/kubeadm.ts';
import type { Spec } from '../../../spec/request/node-group.ts';
import { quote } from '../../user-data/shell.ts';
import { FILE_FUNCTIONS, fileStep, putFile } from '../file-steps.ts';
import { installPackages, PACKAGE_FUNCTIONS } from '../package-steps.ts';
import type { StepBody } from '../step.ts';

const PACKAGES = ['kubelet', 'kubeadm', 'kubectl'];

export const FETCH = 'fetch() { curl -fsS --retry 5 --retry-connrefused --max-time 60 "$@"; }';

const rpmRepository = (id: string, url: string, key: string, ...more: string[]): string =>
  [`[${id}]`, `name=${id}`, `baseurl=${url}`, 'enabled=1', 'gpgcheck=1', `gpgkey=${key}`, ...more, ''].join('\n');

const DOCKER = 'https://download.docker.com/linux/rhel';

/** Debian, Ubuntu and Amazon Linux package containerd. RHEL and its rebuilds get it from Docker's repository. */
export const containerdPackage: StepBody = {
  lines: [
    'if command -v containerd >/dev/null; then exit 0; fi',
    'if [ $format = deb ] || manage -q list containerd >/dev/null 2>&1; then',
    `  ${installPackages(['containerd'])}`,
    'else',
    putFile(
      '/etc/yum.repos.d/docker-ce.repo',
      rpmRepository('docker-ce-stable', `${DOCKER}/$releasever/$basearch/stable`, `${DOCKER}/gpg`),
    ),
    `  ${installPackages(['containerd.io'])}`,
    'fi',
  ],
  uses: [PACKAGE_FUNCTIONS, ...FILE_FUNCTIONS],
};

/**
 * Version 2 is read by containerd 1.x and 2.x alike. It replaces Docker's file, which turns CRI off, but not the
 * request's.
 */
export const containerdConfig = ({ files = [], steps = [] }: Spec['userData']): StepBody => {
  const path = '/etc/containerd/config.toml';
  const written = [...files.filter(({ when }) => when !== 'after'), ...steps.filter((step) => step.type === 'file')];
  const own = written.findLast((file) => file.path === path);
  if (own) return fileStep(path, own.content, own.mode);
  const runc = { runtime_type: 'io.containerd.runc.v2', options: { SystemdCgroup: true } };
  const config = { version: 2, plugins: { 'io.containerd.grpc.v1.cri': { containerd: { runtimes: { runc } } } } };
  return fileStep(path, stringify(config));
};

export function kubernetesRepository({ repository, version, lockPackages = true }: Kubeadm): StepBody {
  const minor = version.replace(/\.\d+$/, '');
  const url = repository?.replace(/\/$/, '') ?? `https://pkgs.k8s.io/core:/stable:/v${minor}`;
  const keyring = '/etc/apt/keyrings/kubernetes.asc';
  const lock = lockPackages ? [`exclude=${PACKAGES.join(' ')}`] : [];
  return {
    lines: [
      'if [ $format = deb ]; then',
      `  fetch -L -o "$work/key" ${quote(`${url}/deb/Release.key`)}`,
      `  put_file "$root"${keyring} 0644 <"$work/key"`,
      putFile('/etc/apt/sources.list.d/kubernetes.list', `deb [signed-by=${keyring}] ${url}/deb/ /\n`),
      'else',
      putFile(
        '/etc/yum.repos.d/kubernetes.repo',
        rpmRepository('kubernetes', `${url}/rpm/`, `${url}/rpm/repodata/repomd.xml.key`, ...lock),
      ),
      'fi',
    ],
    uses: [PACKAGE_FUNCTIONS, ...FILE_FUNCTIONS, FETCH],
  };
}

/** On RPM systems the lock is the repository's `exclude` line. */
const HOLD = `if [ $format = deb ]; then
  for name in ${PACKAGES.join(' ')}; do
    if [ -n "$(apt-mark showhold "$name")" ]; then continue; fi
    apt-mark hold "$name"
    on_undo apt-mark unhold "$name"
  done
fi`;

export const kubernetesPackages = ({ version, lockPackages = true }: Kubeadm): StepBody => ({
  lines: [installPackages(PACKAGES, version), ...(lockPackages ? [HOLD] : [])],
  uses: [PACKAGE_FUNCTIONS],
});
