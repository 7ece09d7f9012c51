import type { Host } from '../aws/host.ts';
import { readGroup } from '../group/reading.ts';
import { checkUp, type Surroundings } from '../health/checkup.ts';
import { confirmRepairs, replaceLastNode, replaceRetiring, stillRetiring } from '../health/replacement.ts';
import { announceSickness, recordHealth } from '../health/tell.ts';
import { decide } from '../nodes/decide.ts';
import { idsOf, nodesOf } from '../nodes/model.ts';
import { nodeWarnings } from '../nodes/report.ts';
import { claimHealer, startHealer } from '../runs/healer.ts';
import { saveNodes } from '../store/group-items.ts';
import { healthOf, isAtRestSince } from '../store/group-record.ts';
import { getGroup, updateGroup } from '../store/groups.ts';
import { emptyLedger } from '../store/ledger.ts';

/** These tell of the moment at which they were written. */
const OF_NODES = ['NodeNotReady', 'NodeInterrupted', 'InstanceInStandby'];

/** Reads one group, records its status and its sick nodes, and starts what they call for. Gives how many are sick, if the cluster says. */
export async function examineGroup(host: Host, id: string, surroundings: Surroundings): Promise<number | undefined> {
  // The list came from an index, and is minutes old by the end of a sweep.
  const record = await getGroup(host, id);
  if (!record?.inventory.units.length) return 0;
  const { status, nodes, observed, plan } = await readGroup(host, record);
  if (!plan) return 0;
  const checkup = await checkUp(host, record, plan, observed, surroundings);
  const running = idsOf(nodesOf(observed.units));
  const needsHealer = decide(checkup.goal, observed, record, Date.now()).next !== 'done';
  await announceSickness(host, record, checkup);
  if (!record.owner && !observed.unreachable) await saveNodes(host, id, nodes);

  const stored = await updateGroup(
    host,
    id,
    (newest) => {
      if (!newest?.inventory.units.length) return undefined;
      if (!record.owner && isAtRestSince(record, newest)) {
        const others = newest.status.drift.filter(({ code }) => !OF_NODES.includes(code));
        newest.status = { ...status, drift: [...others, ...nodeWarnings(observed, emptyLedger())] };
      }
      recordHealth(newest, {
        ...checkup.health,
        retiring: stillRetiring(healthOf(newest), running, surroundings.troubles),
      });
      confirmRepairs(newest, running);
      if (needsHealer && !newest.healer) claimHealer(newest);
      return newest;
    },
    { lastSeen: record },
  );
  if (needsHealer) await startHealer(host, stored);
  if (!stored || observed.unreachable) return undefined;
  await replaceRetiring(host, stored);
  await replaceLastNode(host, stored, running);
  return checkup.health.sickCount;
}
