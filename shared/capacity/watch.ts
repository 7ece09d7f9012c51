import pMap from 'p-map';
import type { Host } from '../aws/host.ts';
import { loadNodes } from '../store/group-items.ts';
import { getGroup } from '../store/groups.ts';
import { isAtRest } from './standing.ts';
import { type RunState, storedProgress } from './store.ts';

/** After this the run goes on without the slow groups, so that one stuck drain holds up nobody else. */
const PATIENCE_MS = 30 * 60_000;

async function hasSettled(host: Host, id: string): Promise<boolean> {
  const record = await getGroup(host, id);
  if (!record) return true;
  const nodes = record.owner && Object.keys(record.disruptions).length > 0 ? await loadNodes(host, id) : [];
  return isAtRest(
    record,
    nodes.map(({ instanceId }) => ({ id: instanceId })),
  );
}

/** Waits for the groups that the last round acted on. */
export async function watchGroups(host: Host, state: RunState): Promise<RunState> {
  const { submitted } = await storedProgress(state.id, state.round).read(host);
  const settled = await pMap(submitted, (id) => hasSettled(host, id), { concurrency: 16 });
  const isOver = settled.every(Boolean) || Date.now() > (state.waitingSince ?? 0) + PATIENCE_MS;
  return { ...state, next: isOver ? 'survey' : 'wait' };
}
