import { mappingAt, passThroughOf, registrationIn } from '../../spec/kubelet/pass-through.ts';
import { WANTS_NVIDIA_PLUGIN } from '../../spec/request/labels.ts';
import type { Taint } from '../../spec/request/taints.ts';
import type { Tags } from '../../spec/tags.ts';
import type { ImagedDraft } from '../draft.ts';
import { efaCount } from '../efa/layout.ts';
import { acceleratorOf, devicesOf } from '../machines/hardware.ts';
import { instanceTags, TAG_KEY_LIMIT } from '../tags.ts';
import { rootVolume } from '../template/volumes.ts';
import type { ManagedUnit } from '../types.ts';
import { baseRegistration, localStorageOf } from '../user-data/base-node.ts';
import type { Share } from './shares.ts';

const AUTOSCALER = 'k8s.io/cluster-autoscaler/';
export const HINT_PREFIX = `${AUTOSCALER}node-template/`;
export const EBS_ZONE_LABEL = 'topology.ebs.csi.aws.com/zone';

/** Bottlerocket's NVIDIA variant runs the device plugin itself, unless it is told not to. */
const hasOwnNvidiaPlugin = ({ spec, image, types }: ImagedDraft): boolean =>
  !spec.adopted &&
  image.family === 'bottlerocket' &&
  types.some((type) => acceleratorOf(type) === 'nvidia') &&
  mappingAt(spec.userData.bottlerocket, 'kubelet-device-plugins', 'nvidia').enabled !== false;

export const nodeLabels = (draft: ImagedDraft, { zone }: Share): Record<string, string> => ({
  ...(zone && { [EBS_ZONE_LABEL]: zone.name }),
  ...(hasOwnNvidiaPlugin(draft) && { [WANTS_NVIDIA_PLUGIN]: 'false' }),
  ...draft.spec.labels,
});

/** An agent removes such a taint once it runs. As a hint it would say that no pod ever fits the group's nodes. */
const STARTUP_TAINT =
  /^((startup|ignore|status)-taint\.cluster-autoscaler\.kubernetes\.io|readiness\.k8s\.io)\/|[/-](not-?ready|uninitialized)$/i;

/** A key takes one hint, and the last holds, so a mere preference must not hide a ban. */
const taintHints = (taints: Taint[]): Tags =>
  Object.fromEntries(
    taints
      .filter(({ key }) => !STARTUP_TAINT.test(key))
      .toSorted((a, b) => Number(b.effect === 'PreferNoSchedule') - Number(a.effect === 'PreferNoSchedule'))
      .map(({ key, value = '', effect }) => [key, `${value}:${effect}`]),
  );

function ephemeralStorage(draft: ImagedDraft): string | undefined {
  const local = Math.min(...draft.types.map((type) => type.InstanceStorageInfo?.TotalSizeInGB ?? 0));
  // A template may serve types without local disks too, which then use the root volume.
  const instanceStore = local > 0 ? localStorageOf(draft) : undefined;
  if (instanceStore === 'raid0') return `${local}G`;
  if (instanceStore === 'raid10') return `${Math.floor(local / 2)}G`;
  const { mapping, smallest } = rootVolume(draft);
  const size = mapping.Ebs?.VolumeSize ?? smallest;
  return size ? `${size}Gi` : undefined;
}

/** What every type has. A promise of more would wake the group for a pod that its new node cannot run. */
function commonDevices({ types, slots }: ImagedDraft): Tags {
  const devices = types.map((type) => devicesOf(type, efaCount(slots)));
  const least = Object.keys(devices[0] ?? {}).map((name) => [name, Math.min(...devices.map((of) => of[name] ?? 0))]);
  return Object.fromEntries(least.filter(([, count]) => count).map(([name, count]) => [name, `${count}`]));
}

const under = (kind: string, values: Tags = {}): Tags =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [`${HINT_PREFIX}${kind}/${key}`, value]));

function generatedHints(draft: ImagedDraft, share: Share): Tags {
  const [zone, ...otherZones] = share.zones;
  const isWindows = draft.image.family === 'windows';
  const passed = registrationIn(passThroughOf(draft.spec));
  const inherited = baseRegistration(draft);
  const storage = ephemeralStorage(draft);
  return {
    ...under('label', {
      // A pod whose volume already exists selects this label, which otherwise only a running node has.
      ...(zone && otherZones.length === 0 && { [EBS_ZONE_LABEL]: zone.name }),
      ...(isWindows && { 'kubernetes.io/os': 'windows' }),
      ...Object.fromEntries([...inherited.labels, ...passed.labels].map(({ key, value }) => [key, value])),
      ...nodeLabels(draft, share),
    }),
    ...under('taint', taintHints([...inherited.taints, ...draft.spec.taints, ...passed.taints])),
    ...under('resources', {
      ...(storage && { 'ephemeral-storage': storage }),
      ...commonDevices(draft),
      ...(isWindows && { 'vpc.amazonaws.com/PrivateIPv4Address': '1' }),
    }),
  };
}

export const discoveryTags = (cluster: string): Tags => ({
  [`${AUTOSCALER}enabled`]: 'true',
  [`${AUTOSCALER}${cluster}`]: 'owned',
});

/** Discovery tags, and what a node would look like, so that Cluster Autoscaler can scale the group up from zero. */
export function autoscalerTags(draft: ImagedDraft, share: Share): Tags {
  const { enabled = true, hints } = draft.spec.autoscaler;
  return {
    ...(enabled && { ...discoveryTags(draft.spec.cluster.name), ...generatedHints(draft, share) }),
    ...under('label', hints?.labels),
    ...under('resources', hints?.resources),
  };
}

/** The autoscaler's tags stay off the instances. A hint whose key AWS would refuse is left out, with a warning. */
export function asgTags(draft: ImagedDraft, share: Share): ManagedUnit['asgTags'] {
  const propagated = instanceTags(draft);
  return Object.entries({ ...propagated, ...autoscalerTags(draft, share), ...propagated })
    .filter(([key]) => key.length <= TAG_KEY_LIMIT)
    .map(([Key, Value]) => ({ Key, Value, PropagateAtLaunch: Object.hasOwn(propagated, Key) }));
}
