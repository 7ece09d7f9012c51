import type { Problem } from '../../spec/problem.ts';
import type { ImageFamily } from '../../spec/request/machine.ts';
import { isSet } from '../../spec/request/rules/rule.ts';
import { baseParts, readToml } from './base-template.ts';
import type { BootInput } from './boot-input.ts';
import { bootstrapPart, templateBootstraps } from './bootstrap-calls.ts';
import { baseNodeConfigs } from './kubelet/base-settings.ts';
import { callsWindowsBootstrap } from './windows.ts';

const SHELL_SIGN = /bootstrap[\w.]*\.sh\b/;

/** What user data shows when it joins a node, be it through a script that it writes or fetches. */
const JOIN_SIGNS: Record<ImageFamily, RegExp> = {
  al2023: /apiServerEndpoint|\bnodeadm\b.*\binit\b/,
  al2: SHELL_SIGN,
  ubuntu: SHELL_SIGN,
  bottlerocket: /\bapi-server\b/,
  windows: /EKSBootstrap/i,
  kubeadm: /\bkubeadm\b.*\bjoin\b/,
};

/** Whether the renderer finds the template's bootstrap, and so can add to it. */
const IS_UNDERSTOOD: Record<ImageFamily, (text: string) => boolean> = {
  al2023: (text) => baseNodeConfigs(text).some((config) => 'cluster' in config),
  al2: (text) => bootstrapPart(baseParts(text).parts) !== undefined,
  ubuntu: (text) => bootstrapPart(baseParts(text).parts) !== undefined,
  bottlerocket: () => true,
  windows: callsWindowsBootstrap,
  kubeadm: () => false,
};

/** A part may be encoded or compressed. */
const plainText = (text: string): string => [text, ...baseParts(text).parts.map(({ body }) => body)].join('\n');

export const showsJoin = (family: ImageFamily, baseText: string): boolean =>
  JOIN_SIGNS[family].test(plainText(baseText));

function hasBootSettings({ spec, family, bootstrapsItself, labels, taints }: BootInput): boolean {
  const { userData, kubelet, volumes, efa, ssh } = spec;
  const ofRegistration = bootstrapsItself ? [labels, taints] : [];
  return [
    ...Object.values(userData),
    ...Object.values(kubelet),
    ...ofRegistration,
    volumes.instanceStore,
    efa,
    family === 'bottlerocket' && ssh,
  ].some(isSet);
}

/** An adopted group's user data passes byte for byte, until the request has something to add or it would join no node. */
export function keepsUserData(input: BootInput, baseText: string): boolean {
  const { spec, family, bootstrapsItself } = input;
  if (!spec.adopted || hasBootSettings(input)) return false;
  if (bootstrapsItself) return showsJoin(family, baseText);
  // Neither does AL2023 have that script, nor could EKS merge the user data of another family.
  if (family === 'al2023' && bootstrapPart(baseParts(baseText).parts)) return false;
  if (family === 'bottlerocket') return readToml(baseText) !== undefined;
  return (
    baseText.trim() === '' ||
    (family === 'windows' ? /<powershell>/i.test(baseText) : baseParts(baseText).problems.length === 0)
  );
}

/** nodeyard's own bootstrap would run beside one that it cannot take apart. */
export function hiddenBootstrap({ spec, family, bootstrapsItself }: BootInput, baseText: string): Problem[] {
  if (!spec.adopted || !bootstrapsItself || !showsJoin(family, baseText) || IS_UNDERSTOOD[family](baseText)) return [];
  return [
    templateBootstraps(
      "It does so in a way that the request's labels, taints, kubelet and userData cannot be added to. Make the change in a new version of the template, or name a version without user data.",
    ),
  ];
}
