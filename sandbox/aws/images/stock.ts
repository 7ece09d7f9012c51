import { type Context, digest } from '../context.ts';
import type { Image, ImageFamily } from '../state/compute.ts';
import { store } from '../table-index.ts';
import { FIRST_BUILD, type Release, releasesIn } from './releases.ts';

export const CURRENT_VERSION = '1.35';

export const minorOf = (version: string): number => Number(version.split('.')[1]);

/** One of the images that AWS and Canonical publish. */
export interface Stock {
  family: ImageFamily;
  architecture: 'x86_64' | 'arm64';
  kubernetesVersion?: string;
  accelerator?: Image['accelerator'];
  /** Bottlerocket: `fips`. Windows: `2022-English-Core`. Ubuntu: `24.04`, `24.04-pro`. */
  edition?: string;
  /** A date such as `20261204`, or Bottlerocket's version. Unset is the newest. */
  build?: string;
}

const FIRST_BOTTLEROCKET_MINOR = 70;
const LAST_AL2_BUILD = '20251117';

const OWNERS: Record<ImageFamily, string> = {
  al2023: '602401143452',
  al2: '602401143452',
  bottlerocket: '092701018921',
  windows: '801119661308',
  ubuntu: '099720109477',
  plain: '099720109477',
};

function buildOf(family: ImageFamily, { day }: Release, index: number): string {
  if (family === 'al2') return LAST_AL2_BUILD;
  if (family === 'bottlerocket') return `1.${FIRST_BOTTLEROCKET_MINOR + index}.0`;
  return new Date(day).toISOString().slice(0, 10).replaceAll('-', '');
}

function newestBuild(context: Context, family: ImageFamily): string {
  const releases = releasesIn(context);
  return buildOf(family, releases.at(-1) as Release, releases.length - 1);
}

export const compareBuilds = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });

/** The minor versions of Kubernetes for which each family and edition is published. */
function minorsOf({ family, edition = '' }: Stock): [first: number, last: number] {
  if (family === 'al2') return [11, 32];
  if (family === 'windows' && edition.startsWith('2025')) return [35, Infinity];
  if (family !== 'ubuntu') return [23, Infinity];
  const ubuntu: Record<string, [number, number]> = {
    '20.04': [19, 29],
    '22.04': [29, Infinity],
    '24.04': [31, Infinity],
    '26.04': [35, Infinity],
  };
  return ubuntu[edition.slice(0, 5)] ?? [0, 0];
}

function isPublished(context: Context, stock: Stock, build: string): boolean {
  if (stock.accelerator === 'neuron' && stock.architecture === 'arm64') return false;
  if (compareBuilds(build, newestBuild(context, stock.family)) > 0) return false;
  if (!stock.kubernetesVersion) return true;
  const minor = minorOf(stock.kubernetesVersion);
  const [first, last] = minorsOf(stock);
  const isReleased =
    minor <= minorOf(CURRENT_VERSION) ||
    Object.values(context.region.clusters).some(({ version }) => minor <= minorOf(version));
  return isReleased && minor >= first && minor <= last;
}

function namesOf(stock: Stock, build: string): { Name: string; release: string } {
  const { family, architecture, kubernetesVersion: version, accelerator, edition } = stock;
  const isArm = architecture === 'arm64';
  switch (family) {
    case 'al2023':
      return {
        Name: `amazon-eks-node-al2023-${architecture}-${accelerator ?? 'standard'}-${version}-v${build}`,
        release: `${version}.0-${build}`,
      };
    case 'al2': {
      const variant = accelerator ? 'gpu-' : '';
      return {
        Name: `amazon-eks-${isArm ? 'arm64-' : variant}node-${version}-v${build}`,
        release: `${version}.0-${build}`,
      };
    }
    case 'bottlerocket': {
      const variant = [version, accelerator, edition].filter(Boolean).join('-');
      const release = `${build}-${digest(build, 8)}`;
      return { Name: `bottlerocket-aws-k8s-${variant}-${isArm ? 'aarch64' : architecture}-v${release}`, release };
    }
    case 'windows': {
      const release = `${version}-${build.replace(/(....)(..)(..)/, '$1.$2.$3')}`;
      return { Name: `Windows_Server-${edition}-EKS_Optimized-${release}`, release };
    }
    default: {
      const folder = version ? `ubuntu-eks${edition?.endsWith('pro') ? '-pro' : ''}/k8s_${version}` : 'ubuntu';
      const file = `ubuntu-${edition?.slice(0, 5)}-${isArm ? 'arm64' : 'amd64'}-server-${build}`;
      return { Name: `${folder}/images/hvm-ssd-gp3/${file}`, release: build };
    }
  }
}

/** Device names and sizes in GiB. The first is the root. */
const DISKS: Record<ImageFamily, Record<string, number>> = {
  al2023: { '/dev/xvda': 20 },
  al2: { '/dev/xvda': 20 },
  bottlerocket: { '/dev/xvda': 2, '/dev/xvdb': 20 },
  windows: { '/dev/sda1': 50 },
  ubuntu: { '/dev/sda1': 20 },
  plain: { '/dev/sda1': 8 },
};

/** What all images of a family have in common. */
export function imageOf(ImageId: string, family: ImageFamily, Architecture: Image['Architecture']): Image {
  const disks = Object.entries(DISKS[family]);
  return {
    ImageId,
    Architecture,
    State: 'available',
    ImageType: 'machine',
    VirtualizationType: 'hvm',
    EnaSupport: true,
    Platform: family === 'windows' ? ('windows' as Image['Platform']) : undefined,
    PlatformDetails: family === 'windows' ? 'Windows' : 'Linux/UNIX',
    RootDeviceType: 'ebs',
    RootDeviceName: disks[0]?.[0] ?? '',
    BlockDeviceMappings: disks.map(([DeviceName, VolumeSize]) => ({
      DeviceName,
      Ebs: { VolumeSize, VolumeType: 'gp3', DeleteOnTermination: true, Encrypted: false },
    })),
    CreationDate: new Date(FIRST_BUILD).toISOString(),
    family,
  };
}

/** A region holds a stock image from the first time that somebody asks for it. */
export function stockImage(context: Context, stock: Stock): Image | undefined {
  const { family, architecture, kubernetesVersion, accelerator, edition, build = newestBuild(context, family) } = stock;
  if (!isPublished(context, stock, build)) return undefined;
  const { images, name: region } = context.region;
  const names = namesOf(stock, build);
  const id = `ami-0${digest(`${region} ${names.Name}`, 16)}`;
  const image = { ...imageOf(id, family, architecture), ...names, kubernetesVersion, accelerator };
  const release = releasesIn(context).find((one, index) => buildOf(family, one, index) === build);
  if (release) Object.assign(image, { CreationDate: new Date(release.createdAt).toISOString(), isBad: release.isBad });
  if (edition?.endsWith('pro')) image.PlatformDetails = 'Ubuntu Pro';
  return (
    images[id] ?? store(images, id, { ...image, OwnerId: OWNERS[family], ImageOwnerAlias: 'amazon', Public: true })
  );
}
