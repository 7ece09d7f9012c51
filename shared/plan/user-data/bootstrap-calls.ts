import { type Problem, problem } from '../../spec/problem.ts';
import { setPaths } from '../../spec/request/rules/rule.ts';
import type { BootInput } from './boot-input.ts';
import type { Part } from './mime.ts';
import { SHELL_SCRIPT } from './mime.ts';

/** In a script, or as an entry of a cloud-config's `runcmd`. */
export const callsBootstrapScript = (script: string): boolean =>
  /^[ \t]*(- +(\[ *)?["']?|runcmd: *\[[ "'[]*)?(sudo +)?((\/bin\/)?bash +)?\/etc\/eks\/bootstrap\.sh\b/m.test(script);

export const bootstrapPart = (parts: Part[]): Part | undefined =>
  parts.find(({ type, body }) => type.startsWith(SHELL_SCRIPT) && callsBootstrapScript(body));

/** Refuses `userData.before` and `userData.after` commands that would bootstrap the node a second time. */
export function strayBootstrapCalls(
  { spec }: BootInput,
  isCall: (script: string) => boolean,
  advice: string,
): Problem[] {
  return (['before', 'after'] as const).flatMap((list) =>
    (spec.userData[list] ?? []).flatMap((script, index) =>
      isCall(script)
        ? [problem('BootstrapCalledTwice', `userData.${list}[${index}]`, `This command bootstraps the node. ${advice}`)]
        : [],
    ),
  );
}

export const templateBootstraps = (advice: string): Problem =>
  problem('BootstrapCalledTwice', 'launchTemplate', `The launch template's user data bootstraps the node. ${advice}`);

/** A template may bring the bootstrap call, as long as nothing else makes one. */
export function secondBootstrap({ spec, bootstrapsItself }: BootInput): Problem[] {
  if (!bootstrapsItself) return [templateBootstraps('So does EKS: put an image in the template, or drop the call.')];
  return spec.userData.bootstrap ? [templateBootstraps('So does userData.bootstrap: keep one.')] : [];
}

/** For a script that makes its own bootstrap call without our kubelet arguments: the fields that would be lost. */
export function lostSettings({ spec }: BootInput, handed: string[], advice: string): Problem[] {
  // EKS applies a managed group's labels and taints through the Kubernetes API.
  const isSelfManaged = spec.type === 'self-managed';
  const lost = setPaths({
    labels: isSelfManaged && !handed.includes('NODE_LABELS') && spec.labels,
    taints: isSelfManaged && !handed.includes('NODE_TAINTS') && spec.taints,
    'kubelet.maxPods': !handed.includes('MAX_PODS') && spec.kubelet.maxPods,
    'kubelet.flags': spec.kubelet.flags,
  });
  return lost.map((path) =>
    problem('FieldHasNoEffect', path, `Your bootstrap script does not hand ${path} on to kubelet. ${advice}`),
  );
}
