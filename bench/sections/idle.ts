// The calls that an estate at rest costs, with every schedule running.
import assert from 'node:assert/strict';
import { openYard } from '../../test/support/open-yard.ts';
import { printTable } from '../harness/figures.ts';
import { requests } from './estate/requests.ts';

const HOUR = 3600;
const HOURS = 2;
const HUB_SERVICES = ['dynamodb', 'states', 'events'];

const yard = await openYard({ keepsHistory: false, schedules: [], config: { limits: { runsInFlight: 'unlimited' } } });
await yard.api.applyFleet(requests);
await yard.settle();
assert((await yard.api.allGroups()).every(({ state }) => state === 'Ready'));
yard.engine.bus.startSchedules(['sweeper', 'rebalance-schedule']);
// New nodes are looked at more closely.
await yard.advance(HOUR);

const calls = { accounts: 0, hub: 0, clusters: 0 };
yard.aws.intercept(({ service }, proceed) => {
  calls[HUB_SERVICES.includes(service) ? 'hub' : 'accounts']++;
  return proceed();
});
const { kubeTransport } = yard.aws;
yard.aws.kubeTransport = (request) => {
  calls.clusters++;
  return kubeTransport(request);
};
await yard.advance(HOURS * HOUR);
yard.close();

printTable([
  {
    'Calls an hour to AWS': (calls.accounts + calls.hub) / HOURS,
    'In member accounts': calls.accounts / HOURS,
    'In the hub': calls.hub / HOURS,
    'To clusters': calls.clusters / HOURS,
  },
]);
