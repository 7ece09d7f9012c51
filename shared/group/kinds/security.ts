import pMap from 'p-map';
import { keepsItsSource } from '../../plan/adoption.ts';
import { pendingId, withIds } from '../../plan/pending-id.ts';
import type { Plan, SecurityGroupPlan } from '../../plan/types.ts';
import { keyPair } from '../../resources/key-pair.ts';
import { ensureExists } from '../../resources/lifecycle.ts';
import { securityGroup } from '../../resources/security-group.ts';
import { save } from '../../runs/run.ts';
import type { ResourceRef } from '../../store/group-record.ts';
import type { Kind } from './kind.ts';
import { kindOf } from './kind.ts';

export const keyPairs: Kind = kindOf(keyPair, (plan) => [plan.keyPair]);

/** Real ids, by the pending ids that stand for them in a plan. */
export const idsIn = (refs: ResourceRef[]): Record<string, string> =>
  Object.fromEntries(refs.flatMap(({ kind, name, id }) => (id ? [[pendingId(kind, name), id]] : [])));

/** EKS makes its own for the remote access of a group without a template. */
const neededBy = (plan: Plan): SecurityGroupPlan[] => (plan.units.every(keepsItsSource) ? [] : plan.securityGroups);

export const securityGroups: Kind = {
  ...kindOf(securityGroup, neededBy),
  async converge(run) {
    const { scope, plan } = run;
    if (neededBy(plan).length === 0) return undefined;
    // Rules name groups by id, so all groups are made before any rule.
    const groups = await pMap(
      plan.securityGroups,
      async (wanted) => ({ wanted, live: await ensureExists(scope, securityGroup, wanted) }),
      { concurrency: 1 },
    );
    await save(run, ({ inventory }) => {
      for (const ref of inventory.resources.filter(({ kind }) => kind === 'security-group')) {
        ref.id = groups.find(({ live }) => live.GroupName === ref.name)?.live.GroupId ?? ref.id;
      }
    });
    const ids = idsIn(run.record.inventory.resources);
    for (const { wanted, live } of groups) await securityGroup.update(scope, live, withIds(wanted, ids));
    return undefined;
  },
};
