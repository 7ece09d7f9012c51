import { afterBase, baseParts } from './base-template.ts';
import type { BootDocument, BootInput } from './boot-input.ts';
import { linuxParts } from './linux.ts';
import { multipart } from './mime.ts';

/** There is no bootstrap call: joining is the last step of the install plan. */
export function kubeadm(input: BootInput, baseText: string): BootDocument {
  const base = baseParts(baseText);
  const { parts, installSteps } = linuxParts(input, []);
  return { text: multipart(afterBase(base.parts, parts)), installSteps, problems: base.problems };
}
