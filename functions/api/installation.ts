import { authorizeInstallation, authorizePlace } from '../../shared/access/authorize.ts';
import { grantsOf } from '../../shared/access/grants.ts';
import { readRebalance, startRebalance } from '../../shared/capacity/runs.ts';
import { examine } from '../../shared/doctor/examine.ts';
import { readReceipt } from '../../shared/events/receipts.ts';
import { thawFleets } from '../../shared/fleet/runs.ts';
import { readFreeze, writeFreeze } from '../../shared/group/freeze.ts';
import {
  doctorQuerySchema,
  doctorReportSchema,
  eventReceiptSchema,
  freezeRequestSchema,
  freezeSchema,
  installationSchema,
  rebalanceRequestSchema,
  startedSchema,
} from '../../shared/spec/api.ts';
import { notFound } from '../../shared/spec/api-input.ts';
import { callerName } from '../../shared/spec/caller.ts';
import { rebalanceReportSchema } from '../../shared/spec/rebalance.ts';
import { type Route, route } from './route.ts';

export const installationRoutes: Route[] = [
  route({
    operation: 'getInstallation',
    summary: 'Read where this installation is, and who it takes the caller for',
    method: 'GET',
    path: '/installation',
    answer: installationSchema,
    async handle({ host, caller }) {
      const { installation, partition, account, region } = host.settings;
      const grants = grantsOf(host, caller).map(({ name }) => name);
      return { body: { installation, partition, account, region, caller: callerName(caller), grants } };
    },
  }),
  route({
    operation: 'getFreeze',
    summary: 'Read the freeze switch',
    method: 'GET',
    path: '/freeze',
    answer: freezeSchema,
    async handle({ host, caller }) {
      authorizePlace(host, caller, 'read', {});
      return { body: await readFreeze(host) };
    },
  }),
  route({
    operation: 'setFreeze',
    summary: 'Stop or resume all automatic change',
    method: 'PUT',
    path: '/freeze',
    body: freezeRequestSchema,
    answer: freezeSchema,
    async handle({ host, caller, body }) {
      authorizeInstallation(host, caller, 'freeze');
      const freeze = await writeFreeze(host, caller, body);
      if (!freeze.frozen) await thawFleets(host);
      return { body: freeze };
    },
  }),
  route({
    operation: 'doctor',
    summary: 'Tell what an account or a cluster still lacks',
    method: 'GET',
    path: '/doctor',
    query: doctorQuerySchema,
    answer: doctorReportSchema,
    async handle({ host, caller, query }) {
      const { account = host.settings.account, region = host.settings.region, cluster } = query;
      authorizePlace(host, caller, 'plan', { account, region, cluster });
      return { body: await examine(host, { account, region, cluster }) };
    },
  }),
  route({
    operation: 'getEvent',
    summary: 'Read what became of an EventBridge event',
    method: 'GET',
    path: '/events/:id',
    answer: eventReceiptSchema,
    async handle({ host, caller, params }) {
      const receipt = await readReceipt(host, caller, params.id ?? '');
      if (!receipt) throw notFound('EventNotFound', 'There is no such event among those that you may read.');
      return { body: receipt };
    },
  }),
  route({
    operation: 'startRebalance',
    summary: 'Start one rebalancing run',
    method: 'POST',
    path: '/rebalances',
    headers: ['Idempotency-Key'],
    body: rebalanceRequestSchema,
    answer: startedSchema,
    startsWork: true,
    async handle({ host, caller, correlationId, body, idempotencyKey: key }) {
      authorizeInstallation(host, caller, 'rebalance');
      // A dry run and a real one never stand in for each other.
      const idempotencyKey = key && `${callerName(caller)} ${body.dryRun} ${key}`;
      const { id } = await startRebalance(host, { ...body, caller, correlationId, idempotencyKey });
      return { body: { id }, follow: `/rebalances/${id}` };
    },
  }),
  route({
    operation: 'getRebalance',
    summary: "Read a rebalancing run's report",
    method: 'GET',
    path: '/rebalances/:id',
    answer: rebalanceReportSchema,
    async handle({ host, caller, params }) {
      authorizeInstallation(host, caller, 'rebalance');
      const report = await readRebalance(host, params.id ?? '');
      if (!report) throw notFound('RebalanceNotFound', 'There is no such rebalancing run.');
      return { body: report };
    },
  }),
];
