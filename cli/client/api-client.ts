import { randomUUID } from 'node:crypto';
import type {
  DoctorQuery,
  DoctorReport,
  EventReceipt,
  Freeze,
  FreezeRequest,
  GroupPage,
  Installation,
  ListQuery,
  Submitted,
  UpgradeRequest,
} from '../../shared/spec/api.ts';
import type { AdoptionPage, AdoptRequest, FoundGroup } from '../../shared/spec/api-adoption.ts';
import type { CostQuery, CostReport } from '../../shared/spec/api-cost.ts';
import type { FleetStatus, Rollout, Selector } from '../../shared/spec/api-fleet.ts';
import { API_LIMITS } from '../../shared/spec/api-limits.ts';
import type { Preview, Taking } from '../../shared/spec/change.ts';
import type { RebalanceReport } from '../../shared/spec/rebalance.ts';
import type { GroupStatus, TimelineEntry } from '../../shared/spec/status.ts';
import { type ApiTransport, type CallParts, callApi } from './api-call.ts';
import { batchFrom } from './batches.ts';

export type { ApiRequest, ApiResponse, ApiTransport } from './api-call.ts';

interface CallOptions {
  consent?: boolean;
  force?: boolean;
  /** Unset, a fresh one, which makes the transport's retries harmless. */
  idempotencyKey?: string;
  correlationId?: string;
}
export type SubmitOptions = CallOptions & { ifGeneration?: number; dryRun?: boolean; reviewed?: Taking };
/** `reviewed` and `unchanged` are in the order of the requests. */
export type FleetOptions = CallOptions & {
  rollout?: Rollout;
  reviewed?: [id: string, Taking][];
  unchanged?: (string | undefined)[];
};

/** Group ids are `account/region/cluster/name`. Requests are sent as they are, for the API to check. */
export interface ApiClient {
  installation(): Promise<Installation>;
  /** One preview for each request, in order, in as many calls as that takes. A bad or denied one holds `problems`. */
  plan(requests: readonly unknown[], options?: { showUserData?: boolean }): Promise<Preview[]>;
  applyGroup(request: unknown, options?: SubmitOptions): Promise<Submitted>;
  scaleGroup(id: string, desired: number, options?: SubmitOptions): Promise<Submitted>;
  upgradeGroup(id: string, options?: UpgradeRequest & SubmitOptions): Promise<Submitted>;
  deleteGroup(id: string, options?: SubmitOptions): Promise<Submitted>;
  rollBackGroup(id: string, options?: SubmitOptions): Promise<Submitted>;
  /** In as many calls as that takes. `requests` stand in for those that would be written, by name. */
  adoptGroups(
    request: Omit<AdoptRequest, 'after' | 'before' | 'requests'> & { requests?: { name?: unknown }[] },
  ): Promise<FoundGroup[]>;
  releaseGroup(id: string, options?: Omit<SubmitOptions, 'force'>): Promise<Submitted>;
  pauseGroup(id: string): Promise<Submitted>;
  resumeGroup(id: string): Promise<Submitted>;
  /** `node` is an instance's id, or its Kubernetes node's name. */
  replaceNode(id: string, node: string, options?: SubmitOptions): Promise<Submitted>;
  rebootNode(id: string, node: string, options?: SubmitOptions): Promise<Submitted>;
  /** It is read from AWS and the cluster. To follow a run, `live: false` will do, and costs them nothing. */
  getGroup(id: string, options?: { live?: boolean }): Promise<GroupStatus>;
  listGroups(query?: ListQuery): Promise<GroupPage>;
  allGroups(selector?: Selector & { live?: boolean }): Promise<GroupStatus[]>;
  timeline(id: string): Promise<TimelineEntry[]>;
  /** Uploads in parts. Nothing starts unless every request is valid and granted. */
  applyFleet(requests: readonly unknown[], options?: FleetOptions): Promise<FleetStatus>;
  upgradeFleet(selector: Selector, options?: UpgradeRequest & FleetOptions): Promise<FleetStatus>;
  getFleet(id: string): Promise<FleetStatus>;
  haltFleet(id: string): Promise<FleetStatus>;
  /** What became of the EventBridge event with this `id`. */
  getEvent(id: string): Promise<EventReceipt>;
  startRebalance(options?: { dryRun?: boolean }): Promise<{ id: string }>;
  getRebalance(id: string): Promise<RebalanceReport>;
  cost(query?: Partial<CostQuery>): Promise<CostReport>;
  getFreeze(): Promise<Freeze>;
  setFreeze(request: FreezeRequest): Promise<Freeze>;
  doctor(query?: DoctorQuery): Promise<DoctorReport>;
}

const pathOf = (...parts: string[]): string => `/${parts.map(encodeURIComponent).join('/')}`;
const groupPath = (id: string, ...rest: string[]): string => pathOf('groups', ...id.split('/'), ...rest);

function headersOf({
  idempotencyKey = randomUUID(),
  correlationId,
  ifGeneration,
}: CallOptions & { ifGeneration?: number }): CallParts['headers'] {
  const ifMatch = ifGeneration === undefined ? undefined : `"${ifGeneration}"`;
  return { 'idempotency-key': idempotencyKey, 'x-correlation-id': correlationId, 'if-match': ifMatch };
}

/** A part that is missing or unfit for a path stands as a dash, so that the API gets to name the field. */
const pathPart = (value: unknown): string => (typeof value === 'string' && /^\w[\w.-]*$/.test(value) ? value : '-');

export function createApiClient(transport: ApiTransport): ApiClient {
  const call = <Answer>(method: string, path: string, parts?: CallParts) =>
    callApi<Answer>(transport, method, path, parts);

  const submit = (method: string, path: string, options: SubmitOptions = {}, body?: unknown) => {
    const { consent, force, dryRun, reviewed } = options;
    const query =
      method === 'PUT'
        ? { consent, force, mayReplace: reviewed?.replaced, mayRemove: reviewed?.removed }
        : { force, dryRun };
    return call<Submitted>(method, path, { query, headers: headersOf(options), body });
  };

  const createFleet = (request: object, options: FleetOptions) => {
    const { rollout, force } = options;
    const body = { ...request, rollout, force };
    return call<FleetStatus>('POST', '/fleets', { headers: headersOf(options), body });
  };

  const client: ApiClient = {
    installation: () => call('GET', '/installation'),

    async plan(requests, { showUserData } = {}) {
      const previews: Preview[] = [];
      while (previews.length < requests.length) {
        const body = { groups: batchFrom(requests, previews.length), showUserData };
        const { plans } = await call<{ plans: Preview[] }>('POST', '/plans', { body });
        previews.push(...plans);
      }
      return previews;
    },

    async applyGroup(request, options) {
      const { name, cluster } = (request ?? {}) as { name?: unknown; cluster?: Record<string, unknown> };
      const account = cluster?.account ?? (await client.installation()).account;
      const address = [String(account), cluster?.region, cluster?.name, name].map(pathPart);
      return submit('PUT', pathOf('groups', ...address), options, request);
    },

    scaleGroup: (id, desired, options) => submit('POST', groupPath(id, 'scale'), options, { desired }),
    upgradeGroup: (id, { kubernetesVersion, ...options } = {}) =>
      submit('POST', groupPath(id, 'upgrade'), options, { kubernetesVersion }),
    deleteGroup: (id, options) => submit('DELETE', groupPath(id), options),
    rollBackGroup: (id, options) => submit('POST', groupPath(id, 'rollback'), options),
    async adoptGroups({ requests = [], ...request }) {
      const nameOf = ({ name }: { name?: unknown }) => `${name}`;
      let left = requests.toSorted((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
      const found: FoundGroup[] = [];
      for (let after: string | undefined; ; ) {
        const batch = batchFrom(left, 0);
        const [unsent] = left.slice(batch.length).map(nameOf);
        const body = { ...request, requests: batch.length > 0 ? batch : undefined, after, before: unsent };
        const { groups, next } = await call<AdoptionPage>('POST', '/adoptions', { body });
        found.push(...groups);
        if (!next && !unsent) return found;
        after = next ?? groups.at(-1)?.name ?? after;
        left = next ? left.filter((one) => nameOf(one) > next) : left.slice(batch.length);
      }
    },
    releaseGroup: (id, options) => submit('POST', groupPath(id, 'release'), options),
    pauseGroup: (id) => call('POST', groupPath(id, 'pause')),
    resumeGroup: (id) => call('POST', groupPath(id, 'resume')),
    replaceNode: (id, node, options) => submit('POST', groupPath(id, 'nodes', node, 'replace'), options),
    rebootNode: (id, node, options) => submit('POST', groupPath(id, 'nodes', node, 'reboot'), options),
    getGroup: (id, query) => call('GET', groupPath(id), { query }),
    listGroups: (query) => call('GET', '/groups', { query }),

    async allGroups(selector) {
      const groups: GroupStatus[] = [];
      let after: string | undefined;
      do {
        const page = await client.listGroups({ ...selector, limit: API_LIMITS.groupsPerPage, after });
        groups.push(...page.groups);
        after = page.next;
      } while (after);
      return groups;
    },

    async timeline(id) {
      const { entries } = await call<{ entries: TimelineEntry[] }>('GET', groupPath(id, 'timeline'));
      return entries;
    },

    async applyFleet(requests, options = {}) {
      let sent = 0;
      const nextPart = () => {
        const groups = batchFrom(requests, sent);
        const reviewed = options.reviewed && Object.fromEntries(options.reviewed.slice(sent, sent + groups.length));
        const unchanged = options.unchanged?.slice(sent, sent + groups.length).filter((id) => id !== undefined);
        sent += groups.length;
        return { groups, reviewed, unchanged: unchanged?.length ? unchanged : undefined, more: sent < requests.length };
      };
      let fleet = await createFleet({ action: 'apply', consent: options.consent, ...nextPart() }, options);
      for (let part = 1; sent < requests.length; part++) {
        fleet = await call('PUT', pathOf('fleets', fleet.id, 'parts', String(part)), { body: nextPart() });
      }
      return fleet;
    },

    upgradeFleet: (selector, { kubernetesVersion, ...options } = {}) =>
      createFleet({ action: 'upgrade', selector, kubernetesVersion }, options),
    getFleet: (id) => call('GET', pathOf('fleets', id)),
    haltFleet: (id) => call('POST', pathOf('fleets', id, 'halt')),
    getEvent: (id) => call('GET', pathOf('events', id)),
    startRebalance: (body = {}) => call('POST', '/rebalances', { headers: headersOf({}), body }),
    getRebalance: (id) => call('GET', pathOf('rebalances', id)),
    cost: (query) => call('GET', '/cost', { query }),
    getFreeze: () => call('GET', '/freeze'),
    setFreeze: (body) => call('PUT', '/freeze', { body }),
    doctor: (query) => call('GET', '/doctor', { query }),
  };
  return client;
}
