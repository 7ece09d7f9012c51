import { readFlag } from '../../spec/kubelet/flags.ts';
import {
  mappingAt,
  type PassedRegistration,
  type PassThrough,
  registrationIn,
} from '../../spec/kubelet/pass-through.ts';
import { type Taint, taint } from '../../spec/request/taints.ts';
import type { ImagedDraft } from '../draft.ts';
import { decodeBase } from './base-template.ts';
import { baseNodeConfigs, basePassThrough } from './kubelet/base-settings.ts';

const baseText = ({ base }: ImagedDraft): string => decodeBase(base.UserData ?? '') ?? '';

/** A flag outranks the files, of which the last holds. */
function kubeletTaints(documents: PassThrough[]): Taint[] {
  const flags = documents
    .flatMap(({ kind, content }) => (kind === 'flags' ? content.map(readFlag) : []))
    .filter(({ name }) => name === 'register-with-taints');
  const lists = documents.map(({ kind, content }) => kind === 'config' && content.registerWithTaints);
  const written: unknown[] = flags.at(-1)?.text?.split(',') ?? lists.findLast(Array.isArray) ?? [];
  return written.flatMap((one) => taint.safeParse(one).data ?? []);
}

/** The labels and taints that the user data of the user's own template registers a node with. */
export function baseRegistration(draft: ImagedDraft): { labels: PassedRegistration['labels']; taints: Taint[] } {
  const documents = basePassThrough(draft.image, baseText(draft));
  const { labels, taints } = registrationIn(documents);
  return { labels, taints: [...taints, ...kubeletTaints(documents)] };
}

/** How the instance store is set up, in lower case: by the request, else by its template. */
export function localStorageOf(draft: ImagedDraft): string | undefined {
  const { volumes, userData } = draft.spec;
  const ofBase = draft.image.family === 'al2023' ? baseNodeConfigs(baseText(draft)) : [];
  const strategy = [...ofBase, userData.nodeConfig]
    .map((config) => mappingAt(config, 'instance', 'localStorage').strategy)
    .findLast((one) => typeof one === 'string');
  return volumes.instanceStore ?? strategy?.toLowerCase();
}
