import { groupId } from '../spec/group-id.ts';
import type { Spec } from '../spec/request/node-group.ts';
import { digest } from './digest.ts';

type Named = Pick<Spec, 'name'> & { cluster: Pick<Spec['cluster'], 'account' | 'region' | 'name'> };

export const idOf = ({ cluster, name }: Named): string =>
  groupId({ account: cluster.account, region: cluster.region, cluster: cluster.name, name });

const ROLE_NAME_LIMIT = 64;
const MANAGED_NAME_LIMIT = 63;

/** `a-b` in cluster `c` and `b` in cluster `c-a` differ only by this. */
const groupHash = (spec: Named): string => digest(idOf(spec), 8);

/** Whether nodeyard named a template, a role or the like for this group. */
export const isMadeFor = (groupId: string, name = ''): boolean =>
  name.startsWith('nodeyard-') && name.includes(`-${digest(groupId, 8)}`);

const dashed = (parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('-');

/** `nodeyard-<cluster>-<name>-<hash>` and then the suffixes. Only the readable part is ever cut short. */
export function supportName(spec: Named, suffixes: (string | false | undefined)[] = [], limit = 128): string {
  const tail = dashed([groupHash(spec), ...suffixes]);
  return `${`nodeyard-${spec.cluster.name}-${spec.name}`.slice(0, limit - tail.length - 1)}-${tail}`;
}

/**
 * One role cannot serve both kinds of group, or both Linux and Windows, and cannot move to another path.
 * So each of these has a name of its own.
 */
export function roleName(spec: Spec, windows: boolean): string {
  const { path, roleName: chosen } = spec.iam;
  if (chosen) return chosen;
  const suffixes = [spec.type === 'self-managed' && 'self', windows && 'win', path && digest(path, 4)];
  return supportName(spec, suffixes, ROLE_NAME_LIMIT);
}

export interface UnitNames {
  unit: string;
  template: string;
}

/** `generation` counts from 1 and rises with each replacement. */
export function unitNames(spec: Named & Pick<Spec, 'type'>, zone: string | undefined, generation: number): UnitNames {
  const suffixes = [zone, generation > 1 && `r${generation}`];
  if (spec.type === 'self-managed') {
    return {
      unit: dashed([spec.cluster.name, spec.name, groupHash(spec), ...suffixes]),
      template: supportName(spec, ['self', ...suffixes]),
    };
  }
  const full = dashed([spec.name, ...suffixes]);
  const tail = dashed([groupHash(spec), ...suffixes]);
  const shortened = `${spec.name.slice(0, MANAGED_NAME_LIMIT - tail.length - 1)}-${tail}`;
  return { unit: full.length <= MANAGED_NAME_LIMIT ? full : shortened, template: supportName(spec, suffixes) };
}
