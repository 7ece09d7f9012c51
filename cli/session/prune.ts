import pMap from 'p-map';
import { counted } from '../../shared/spec/counted.ts';
import { Refusal } from '../../shared/spec/errors.ts';
import { takingOf } from '../../shared/spec/taking.ts';
import type { ApiClient } from '../client/api-client.ts';
import { FEW_GROUPS } from '../follow/groups.ts';
import { type GroupReport, reportOf } from './result.ts';

export const deletionReason = ({ changes }: Pick<GroupReport, 'changes'>, subject: string): string =>
  `This drains and deletes ${subject}, which has ${counted(takingOf({ changes }).removed, 'node')}.`;

/** The set's groups that are not among `kept`, each with the plan of its deletion or the reason against that. */
export async function planPruning(api: ApiClient, set: string, kept: Set<string | undefined>): Promise<GroupReport[]> {
  const left = (await api.allGroups({ set })).filter(({ id }) => !kept.has(id));
  const plan = async (status: (typeof left)[number]): Promise<GroupReport> => {
    try {
      const { changes = [], problems = [] } = (await api.deleteGroup(status.id, { dryRun: true })).preview ?? {};
      return { ...reportOf(status, changes), problems, needsConsent: [deletionReason({ changes }, 'the group')] };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { ...reportOf(status), problems: error.problems };
    }
  };
  return pMap(left, plan, { concurrency: FEW_GROUPS });
}
