import type { ImageFamily } from '../../aws/state/compute.ts';
import type { Table } from '../../aws/state/wire.ts';
import { al2023 } from './al2023.ts';
import type { EksBootstrap, EksShare, Reader } from './bootstrap.ts';
import { bootstrapScript, windows } from './bootstrap-script.ts';
import { bottlerocket } from './bottlerocket.ts';
import { type KubeadmJoin, readKubeadm } from './kubeadm.ts';
import { decode, partsOf, scriptsOf } from './mime.ts';

const READERS: Record<ImageFamily, Reader> = {
  al2023,
  al2: bootstrapScript,
  ubuntu: bootstrapScript,
  bottlerocket,
  windows,
  plain: () => undefined,
};

/** A custom image is taken to be of the family that its user data is written for. */
function familyOf(userData: string): ImageFamily {
  if (userData.includes('<powershell>')) return 'windows';
  if (userData.includes('node.eks.aws')) return 'al2023';
  return /^\[?settings\b/m.test(userData) ? 'bottlerocket' : 'al2';
}

/** What an image makes of its user data. Throws `BootFailure`; gives `undefined` where nothing starts a kubelet. */
export function readUserData(
  base64: string,
  imageFamily: ImageFamily | undefined,
  eksShare: EksShare | undefined,
  metadata: Table<string> = {},
): EksBootstrap | KubeadmJoin | undefined {
  const userData = decode(base64);
  const family = imageFamily ?? familyOf(userData);
  const hasShell = family !== 'bottlerocket' && family !== 'windows';
  const join = hasShell && !eksShare ? readKubeadm(scriptsOf(partsOf(userData, false)), metadata) : undefined;
  return join ?? READERS[family](userData, eksShare);
}
