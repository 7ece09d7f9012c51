import { type Problem, problem, warning } from '../../spec/problem.ts';
import { iopsFitSize } from '../../spec/request/rules/volumes.ts';
import type { ImagedDraft } from '../draft.ts';
import { diskOf, rootVolume, type Volume, volumesOf } from '../template/volumes.ts';
import { mustExist, type PlanRule } from './rule.ts';

function sizeProblems({ facts }: ImagedDraft, { path, request: { snapshot }, smallest, mapping }: Volume): Problem[] {
  const size = mapping.Ebs?.VolumeSize;
  if (size && smallest && size < smallest) {
    const message = `${size} GiB is less than the ${smallest} GiB of ${snapshot ?? "the image's snapshot"}. A volume cannot shrink.`;
    return [problem('VolumeTooSmall', `${path}.size`, message)];
  }
  return mustExist(facts.references.snapshots[snapshot ?? ''], {
    code: 'SnapshotNotFound',
    path: `${path}.snapshot`,
    what: `the snapshot ${snapshot}`,
    action: 'ec2:DescribeSnapshots',
  });
}

function deviceProblems({ path, device }: Volume, earlier: Volume[]): Problem[] {
  if (!device)
    return [problem('TooManyVolumes', path, 'No device name from f to z is left for this volume. Give it a device.')];
  const other = earlier.find((volume) => diskOf(volume.device) === diskOf(device));
  return other
    ? [problem('DeviceInUse', `${path}.device`, `${device} is the disk that ${other.path} has, as ${other.device}.`)]
    : [];
}

const volumesFit: PlanRule = (draft) =>
  volumesOf(draft).flatMap((volume, index, all) => [
    ...sizeProblems(draft, volume),
    ...deviceProblems(volume, all.slice(0, index)),
  ]);

/** A name that the image does not know adds a second disk, and leaves the root small. */
const rootDeviceIsTheImages: PlanRule = ({ spec, image: { pin, family } }) => {
  const device = spec.volumes.root?.device;
  if (!device || device === pin.rootDevice || Object.hasOwn(pin.snapshotSizes, device) || family === 'bottlerocket')
    return [];
  const message = `The image boots from ${pin.rootDevice}, so ${device} would not be its root volume. Remove the device.`;
  return [
    (diskOf(device) === diskOf(pin.rootDevice) ? problem : warning)(
      'RootDeviceMismatch',
      'volumes.root.device',
      message,
    ),
  ];
};

/** Parsing has judged IOPS against a size that is written. Here the size is a default, or a snapshot's. */
const iopsFitTheSize: PlanRule = (draft) =>
  volumesOf(draft).flatMap(({ path, request, mapping, smallest }) =>
    request.size ? [] : iopsFitSize({ ...request, size: mapping.Ebs?.VolumeSize ?? smallest }, path),
  );

const bootVolumeComesFromTheImage: PlanRule = (draft) => {
  const { device, request } = rootVolume(draft);
  if (!request.snapshot || device !== draft.image.pin.rootDevice) return [];
  const message =
    "EC2 may refuse to boot from a snapshot other than the image's own. If it does, register an image from the snapshot and set image.id.";
  return [warning('RootSnapshot', 'volumes.root.snapshot', message)];
};

const typeIsOfferedAtTheEdge: PlanRule = (draft) => {
  const edge = draft.site.subnets.find(({ atEdge }) => atEdge);
  return volumesOf(draft).flatMap(({ path, mapping: { Ebs } }) => {
    if (!edge || !Ebs?.VolumeType || Ebs.VolumeType === 'gp2') return [];
    const message = `Some Local Zones, Wavelength Zones and Outposts have only gp2. If ${edge.zone} lacks ${Ebs?.VolumeType}, no node can launch: set type: gp2.`;
    return [warning('VolumeTypeAtEdge', `${path}.type`, message)];
  });
};

export const volumeRules: PlanRule[] = [
  typeIsOfferedAtTheEdge,
  volumesFit,
  bootVolumeComesFromTheImage,
  iopsFitTheSize,
  rootDeviceIsTheImages,
];
