import { type Problem, problem } from '../../problem.ts';
import type { ImageFamily } from '../machine.ts';
import { type Draft, inapplicable } from './rule.ts';

const SHELL_FAMILIES: ImageFamily[] = ['al2023', 'al2', 'ubuntu', 'kubeadm'];

interface Support {
  path: string;
  value: (spec: Draft) => unknown;
  families: ImageFamily[];
  advice?: Partial<Record<ImageFamily, string>>;
  /** Where the field also needs a bootstrap call of ours, which EKS makes itself for a stock managed group. */
  needsOwnBootstrap?: ImageFamily[];
}

const NO_SHELL = { bottlerocket: 'It has no shell: set up a bootstrap container under userData.bottlerocket.' };

const SUPPORT: Support[] = [
  {
    path: 'userData.before',
    value: ({ userData }) => userData.before,
    families: [...SHELL_FAMILIES, 'windows'],
    advice: NO_SHELL,
  },
  {
    path: 'userData.after',
    value: ({ userData }) => userData.after,
    families: [...SHELL_FAMILIES, 'windows'],
    advice: NO_SHELL,
    needsOwnBootstrap: ['windows'],
  },
  {
    path: 'userData.files',
    value: ({ userData }) => userData.files,
    families: [...SHELL_FAMILIES, 'windows'],
    advice: NO_SHELL,
  },
  {
    path: 'userData.steps',
    value: ({ userData }) => userData.steps,
    families: SHELL_FAMILIES,
    advice: { ...NO_SHELL, windows: 'Install plans run in bash: use userData.before.' },
  },
  {
    path: 'userData.bootstrap',
    value: ({ userData }) => userData.bootstrap,
    families: ['al2', 'ubuntu', 'windows'],
    advice: { al2023: 'systemd runs nodeadm there: use userData.nodeConfig and userData.before.' },
    needsOwnBootstrap: ['al2', 'windows'],
  },
  { path: 'userData.nodeConfig', value: ({ userData }) => userData.nodeConfig, families: ['al2023'] },
  { path: 'userData.bottlerocket', value: ({ userData }) => userData.bottlerocket, families: ['bottlerocket'] },
  {
    path: 'kubelet.maxPods',
    value: ({ kubelet }) => kubelet.maxPods,
    families: [...SHELL_FAMILIES, 'bottlerocket', 'windows'],
    needsOwnBootstrap: ['al2', 'windows'],
  },
  {
    path: 'kubelet.config',
    value: ({ kubelet }) => kubelet.config,
    families: [...SHELL_FAMILIES, 'bottlerocket'],
    advice: { windows: 'Use kubelet.flags.' },
  },
  {
    path: 'kubelet.flags',
    value: ({ kubelet }) => kubelet.flags,
    families: [...SHELL_FAMILIES, 'windows'],
    advice: { bottlerocket: 'Use kubelet.config or userData.bottlerocket.' },
    needsOwnBootstrap: ['al2', 'windows'],
  },
  {
    path: 'volumes.instanceStore',
    value: ({ volumes }) => volumes.instanceStore,
    families: ['al2023', 'al2', 'bottlerocket'],
  },
];

const NEEDS_OWN_BOOTSTRAP =
  'has no effect where EKS makes the bootstrap call itself. Name an image by image.id, or set type: self-managed.';

function pathsFitFamily({ userData }: Draft, family: ImageFamily): Problem[] {
  const isWindows = family === 'windows';
  const wrongStyle = (path: string, at: string): Problem[] =>
    path.startsWith('/') === isWindows
      ? [problem('InvalidPath', at, `A path on ${family} starts with ${isWindows ? 'a drive, such as C:\\' : '/'}.`)]
      : [];
  const ofFiles = (userData.files ?? []).flatMap(({ path, mode }, index) => [
    ...wrongStyle(path, `userData.files[${index}].path`),
    ...inapplicable({ [`userData.files[${index}].mode`]: isWindows && mode }, 'does not apply to windows. Remove it.'),
  ]);
  const ofSteps = (userData.steps ?? []).flatMap((step, index) =>
    'path' in step && !isWindows ? wrongStyle(step.path, `userData.steps[${index}].path`) : [],
  );
  return [...ofFiles, ...ofSteps];
}

const CONTAINERD = '/etc/containerd/config.toml';
const CLUSTER_CA = '/etc/kubernetes/pki/ca.crt';
const UNIT = '/etc/systemd/system/kubelet.service';
const USE_KUBELET = 'Use kubelet.config or kubelet.flags.';

/** The files that a family's bootstrap writes after the request's, each with what to use in its place. */
const WRITTEN_AT_BOOT: Partial<Record<ImageFamily, Record<string, string>>> = {
  al2: {
    [CLUSTER_CA]: 'Remove it.',
    [CONTAINERD]: 'Write /etc/eks/containerd/containerd-config.toml, from which it is copied.',
    [UNIT]: 'Write a drop-in.',
    [`${UNIT}.d/10-kubelet-args.conf`]: USE_KUBELET,
    [`${UNIT}.d/30-kubelet-extra-args.conf`]: USE_KUBELET,
  },
  ubuntu: {
    [CLUSTER_CA]: 'Remove it.',
    [CONTAINERD]: 'Write /usr/local/share/eks/containerd-config.toml, from which it is made.',
  },
  kubeadm: {
    [CLUSTER_CA]: 'Remove it.',
    '/etc/kubernetes/kubelet.conf': 'Remove it.',
    '/etc/modules-load.d/kubernetes.conf': 'Use kubeadm.kernelModules, or another name.',
    '/etc/sysctl.d/99-kubernetes.conf': 'Use kubeadm.sysctls, or another name.',
    '/var/lib/kubelet/config.yaml': USE_KUBELET,
    '/var/lib/kubelet/kubeadm-flags.env': USE_KUBELET,
  },
};

function filesStay({ userData: { files = [], steps = [], bootstrap } }: Draft, family: ImageFamily): Problem[] {
  const overwritten = (path: string, at: string): Problem[] => {
    const advice = bootstrap === undefined && WRITTEN_AT_BOOT[family]?.[path];
    return advice ? [problem('FieldHasNoEffect', at, `The bootstrap of ${family} replaces this file. ${advice}`)] : [];
  };
  return [
    ...files.flatMap(({ path, when }, index) =>
      when === 'after' ? [] : overwritten(path, `userData.files[${index}].path`),
    ),
    ...steps.flatMap((step, index) =>
      step.type === 'file' && (family !== 'kubeadm' || !step.needs)
        ? overwritten(step.path, `userData.steps[${index}].path`)
        : [],
    ),
  ];
}

/** Every field that shapes user data takes effect on this family, or is refused here. */
export function unsupportedBootFields(spec: Draft, family: ImageFamily, bootstrapsItself: boolean): Problem[] {
  const refused = SUPPORT.flatMap(({ path, value, families, advice, needsOwnBootstrap }) => {
    const field = { [path]: value(spec) };
    if (!families.includes(family)) {
      const next = advice?.[family] ?? `Remove it, or set image.family to ${families.join(' or ')}.`;
      return inapplicable(field, `does not apply to ${family}. ${next}`);
    }
    return !bootstrapsItself && needsOwnBootstrap?.includes(family) ? inapplicable(field, NEEDS_OWN_BOOTSTRAP) : [];
  });
  const onlyStripes = family === 'bottlerocket' && spec.volumes.instanceStore !== 'raid0';
  const raid = inapplicable(
    { 'volumes.instanceStore': onlyStripes && spec.volumes.instanceStore },
    'can only be raid0 on bottlerocket.',
  );
  const eksRunsLast = family === 'windows' && !bootstrapsItself;
  const lateFiles = (spec.userData.files ?? []).flatMap(({ when }, index) =>
    inapplicable({ [`userData.files[${index}].when`]: eksRunsLast && when === 'after' }, NEEDS_OWN_BOOTSTRAP),
  );
  const eksSetsMaxPods = family === 'al2' && !bootstrapsItself;
  const maxPods = inapplicable(
    { 'kubelet.config.maxPods': eksSetsMaxPods && spec.kubelet.config?.maxPods },
    NEEDS_OWN_BOOTSTRAP,
  );
  return [...refused, ...raid, ...maxPods, ...lateFiles, ...pathsFitFamily(spec, family), ...filesStay(spec, family)];
}
