import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { hasErrors, type Problem, problem } from '../../spec/problem.ts';
import type { ImageFamily } from '../../spec/request/machine.ts';
import { unsupportedBootFields } from '../../spec/request/rules/boot-support.ts';
import { hiddenBootstrap, keepsUserData } from './adopted.ts';
import { al2023 } from './al2023.ts';
import { decodeBase, unreadableBase } from './base-template.ts';
import type { BootDocument, BootInput } from './boot-input.ts';
import { bootstrapSh } from './bootstrap-sh.ts';
import { bottlerocket } from './bottlerocket.ts';
import { kubeadm } from './kubeadm.ts';
import { settleKubelet } from './kubelet/settle.ts';
import { windows } from './windows.ts';

export type { BootInput };

export interface RenderedUserData {
  /** Base64, as a launch template takes it. Absent on errors, and when EKS's own is all that the node needs. */
  userData?: string;
  /** SHA-256 of the text. Compare this and not `userData`, since gzip's output differs between zlib builds. */
  digest?: string;
  problems: Problem[];
  installSteps: string[];
}

const RENDERERS: Record<ImageFamily, (input: BootInput, baseText: string) => BootDocument> = {
  al2023,
  al2: bootstrapSh,
  ubuntu: bootstrapSh,
  bottlerocket,
  windows,
  kubeadm,
};

const EC2_LIMIT = 16 * 1024;

/** The certificate, endpoint, labels and framing that EKS adds to a stock managed group's user data. */
const EKS_SHARE = 3 * 1024;

function pack(text: string, { family, bootstrapsItself }: BootInput): Buffer | Problem {
  const limit = bootstrapsItself ? EC2_LIMIT : EC2_LIMIT - EKS_SHARE;
  const plain = Buffer.from(text);
  if (plain.length <= limit) return plain;

  // Neither EKS's merge nor EC2Launch is known to read gzip.
  const canCompress = bootstrapsItself && family !== 'windows';
  const packed = canCompress ? gzipSync(plain, { level: 9 }) : plain;
  if (packed.length <= limit) return packed;

  const size = `${packed.length} bytes${canCompress ? ' even with gzip' : ''}`;
  const room = bootstrapsItself ? `${limit}` : `${EC2_LIMIT}, of which ${limit} are left beside what EKS adds`;
  const advice = 'Put large files in the image, or download them at boot.';
  return problem('UserDataTooLarge', 'userData', `The user data takes ${size}. EC2 allows 16 KB: ${room}. ${advice}`);
}

const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex');

/** The same input always gives the same text. No problem's message holds any of it. */
export function renderUserData(input: BootInput): RenderedUserData {
  const baseText = decodeBase(input.baseUserData ?? '');
  if (baseText !== undefined && keepsUserData(input, baseText)) {
    const userData = input.baseUserData || undefined;
    return { userData, digest: userData && digestOf(baseText), problems: [], installSteps: [] };
  }
  const unsupported = unsupportedBootFields(input.spec, input.family, input.bootstrapsItself);
  const kubelet = settleKubelet(input, baseText ?? '');
  const document = RENDERERS[input.family](kubelet.input, baseText ?? '');
  const { text, installSteps = [] } = document;
  const packed = text === undefined ? undefined : pack(text, input);
  const problems = [
    ...unsupported,
    ...kubelet.problems,
    ...(baseText === undefined ? [unreadableBase('text')] : []),
    ...hiddenBootstrap(input, baseText ?? ''),
    ...document.problems,
    ...(packed && !Buffer.isBuffer(packed) ? [packed] : []),
  ];
  if (text === undefined || !Buffer.isBuffer(packed) || hasErrors(problems)) return { problems, installSteps };
  return { userData: packed.toString('base64'), digest: digestOf(text), problems, installSteps };
}
