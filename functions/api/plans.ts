import pMap from 'p-map';
import { lastingProblems, vet, withWarnings } from '../../shared/access/vet.ts';
import { isAnyFleetApplying } from '../../shared/fleet/runs.ts';
import { previewGroup } from '../../shared/group/preview.ts';
import { planRequestSchema, plansSchema } from '../../shared/spec/api.ts';
import { API_LIMITS } from '../../shared/spec/api-limits.ts';
import type { Preview } from '../../shared/spec/change.ts';
import { type Call, type Route, route } from './route.ts';

/** API Gateway gives up after 29 s, and the plans that have begun by then need time to end. */
const BEGIN_WITHIN_MS = 15_000;

async function planOne({ host, caller }: Call, request: unknown, showUserData?: boolean): Promise<Preview> {
  const name = (request as { name?: unknown } | null)?.name;
  let id = '';
  try {
    const vetted = vet(host, caller, 'plan', request);
    id = vetted.id;
    return withWarnings(await previewGroup(host, vetted.spec, { caller, showUserData }), vetted.warnings);
  } catch (error) {
    const empty = { changes: [], nodes: { ready: 0, desired: 0 }, needsConsent: [] };
    return { id, name: typeof name === 'string' ? name : '', problems: lastingProblems(error), ...empty };
  }
}

/** Plans from the start of the batch until time or room runs out, or AWS throttles. The caller sends the rest again. */
async function planBatch(call: Call, requests: unknown[], showUserData?: boolean): Promise<Preview[]> {
  const deadline = Date.now() + BEGIN_WITHIN_MS;
  let room = API_LIMITS.answerBytes;
  let isInterrupted = false;

  const planInTime = async (request: unknown, index: number): Promise<Preview | undefined> => {
    const isFirst = index === 0;
    if (!isFirst && (isInterrupted || room < 0 || Date.now() > deadline)) return undefined;
    try {
      const preview = await planOne(call, request, showUserData);
      room -= Buffer.byteLength(JSON.stringify(preview));
      return isFirst || room >= 0 ? preview : undefined;
    } catch (error) {
      isInterrupted = true;
      if (isFirst) throw error;
      return undefined;
    }
  };
  const previews = await pMap(requests, planInTime, { concurrency: 25 });
  const firstGap = previews.indexOf(undefined);
  const plans = (firstGap < 0 ? previews : previews.slice(0, firstGap)) as Preview[];
  const mustBeSent = plans.some(({ unchanged }) => unchanged) && (await isAnyFleetApplying(call.host));
  return mustBeSent ? plans.map((plan) => ({ ...plan, unchanged: undefined })) : plans;
}

export const planRoute: Route = route({
  operation: 'planGroups',
  summary: 'Show the problems, changes and cost of some requests, and change nothing',
  method: 'POST',
  path: '/plans',
  body: planRequestSchema,
  answer: plansSchema,
  handle: async (call) => ({ body: { plans: await planBatch(call, call.body.groups, call.body.showUserData) } }),
});
