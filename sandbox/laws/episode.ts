import type { Spec } from '../../shared/spec/request/node-group.ts';
import type { GroupStatus, TimelineEntry } from '../../shared/spec/status.ts';
import { capacityOf, templateOf } from '../aws/autoscaling/members.ts';
import type { Context } from '../aws/context.ts';
import type { GroupView } from '../aws/group-view.ts';

export const LAWS = [
  'Drain first',
  'Keep the floor',
  'Keep the zones',
  'Keep the size',
  'Undo whole',
  'Once',
  'No more than agreed',
  'No surprise',
  'Tell the truth',
] as const;

export type Finding = [law: (typeof LAWS)[number], detail: string];

/** All that the judge takes from the product: what its user asked, and what it tells its user. */
export interface Asked {
  spec: Spec;
  action: TimelineEntry['action'];
  force: boolean;
  /** The size that a `scale` or the rebalancer names. */
  size?: number;
  status: GroupStatus;
}

export interface Range {
  low: number;
  high: number;
}

/** From a request to a group at rest until it is at rest again, with all the requests that came meanwhile. */
export interface Episode {
  requests: Asked[];
  /** The group as it was before, and the request that had last ended well. */
  before: { ready: number; instanceIds: Set<string>; zones: string[]; images: string[]; spec?: Spec };
  /** The episode before this one ended well. */
  followsSuccess: boolean;
  /** The total size that is due if the newest request succeeds, and all that were due at some time. */
  size: Range;
  sizes: Range;
  /** The size that is due if the newest request is rolled back, where only scales went before it. */
  sizeIfUndone?: Range;
  /** Somebody else resized the group, or it lost a node. */
  isDisturbed: boolean;
  lastDisturbedAt?: number;
  /** Ready capacity that others took, and when. */
  losses: { at: number; weight: number }[];
  /** How many of the nodes from before the pipeline has taken, and how many its plan showed. */
  taken: number;
  shown?: number;
  /** The plan showed that something of the group had been deleted. */
  isMending?: boolean;
}

export const zonesIn = ({ members }: GroupView): string[] =>
  members.map(({ instance }) => instance.Placement.AvailabilityZone).sort();

/** The images that the group would launch now. */
export const launchImages = ({ region }: Context, { asgs }: GroupView): string[] =>
  asgs.flatMap((asg) => {
    const { LaunchTemplateId = '', Version = '' } = templateOf(asg);
    return region.launchTemplates[LaunchTemplateId]?.versions[Version]?.data.ImageId ?? [];
  });

const widened = (a: Range, b: Range): Range => ({ low: Math.min(a.low, b.low), high: Math.max(a.high, b.high) });

/** `unfinished` is an episode that failed, whose size the next request may still take up. */
export function beginEpisode(context: Context, view: GroupView, spec?: Spec, unfinished?: Episode): Episode {
  const live = { low: view.desired, high: view.desired };
  const size = unfinished ? widened(live, unfinished.sizes) : live;
  return {
    requests: [],
    before: {
      ready: capacityOf(view.ready),
      instanceIds: new Set(view.members.map(({ instanceId }) => instanceId)),
      zones: zonesIn(view),
      images: launchImages(context, view),
      spec,
    },
    followsSuccess: spec !== undefined && !unfinished,
    size,
    sizes: size,
    isDisturbed: [view.ready, view.members].some((members) => capacityOf(members) !== view.desired),
    losses: [],
    taken: 0,
  };
}

/** Only `scale`, a changed `size.desired`, new bounds and the rebalancer move the size that is due. */
export function addRequest(episode: Episode, asked: Asked, previous?: Asked): void {
  const { min, desired, max } = asked.spec.size;
  const exactly = (size: number) => ({ low: size, high: size });
  const isNew = !previous || previous.action === 'delete' || previous.action === 'release';
  // After a request that failed or was overtaken, it is open which `size.desired` was the last to count. A scale has none.
  const isPlain = episode.followsSuccess && episode.requests.every(({ action }) => action === 'scale');
  episode.sizeIfUndone = isPlain && asked.action === 'apply' && episode.requests.length > 0 ? episode.size : undefined;
  if (asked.action === 'delete') episode.size = exactly(0);
  // A group is found by its tags, so its size shows on one side of these alone.
  else if (asked.action === 'adopt' || asked.action === 'release') episode.size = { low: 0, high: Infinity };
  else if (isNew) episode.size = exactly(desired ?? min);
  else if (asked.action !== 'apply') episode.size = asked.size === undefined ? episode.size : exactly(asked.size);
  else if (desired !== undefined) {
    const isChanged = desired !== previous.spec.size.desired;
    if (isChanged && isPlain) episode.size = exactly(desired);
    else if (!isPlain) episode.size = widened(episode.sizes, exactly(desired));
  }
  if (asked.action === 'rollback') episode.size = widened(episode.sizes, exactly(Math.max(min, episode.size.low)));
  // What it has overtaken was being undone already, with its size.
  const isUndone = asked.status.problems.some(({ code }) => code === 'ChangeNotMade');
  if (isUndone && asked.size === undefined && asked.action !== 'delete' && asked.action !== 'apply')
    episode.size = episode.sizes;
  if (asked.action === 'apply') {
    const bounded = (size: number) => Math.max(min, Math.min(max, size));
    episode.size = { low: bounded(episode.size.low), high: bounded(episode.size.high) };
  }
  episode.sizes = widened(episode.sizes, episode.size);
  episode.requests.push(asked);
}

/** A move of the autoscaler's that meets one of the pipeline's may count or not. */
export function addMove(episode: Episode, change: number, now: number): void {
  for (const name of ['size', 'sizes', 'sizeIfUndone'] as const) {
    const range = episode[name];
    if (range) episode[name] = widened(range, { low: range.low + change, high: range.high + change });
  }
  episode.isDisturbed = true;
  episode.lastDisturbedAt = now;
}
