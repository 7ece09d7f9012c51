// Vends many accounts at once, under AWS's throttling buckets and with every event delivered twice.
import { openYard } from '../../test/support/open-yard.ts';
import { sampleEvent } from '../harness/events.ts';
import { printTable } from '../harness/figures.ts';

const ACCOUNTS = 200;

const blueprint = {
  name: 'five',
  match: { organizationalUnits: ['Research'] },
  defaults: { cluster: { name: 'main', region: 'us-east-1' }, instanceTypes: ['m6i.large'], size: { min: 1, max: 4 } },
  groups: [
    { name: 'system', size: { min: 2 } },
    { name: 'arm', instanceTypes: ['m7g.large'] },
    { name: 'bottlerocket', image: { family: 'bottlerocket' } },
    { name: 'spot', type: 'self-managed', instanceTypes: ['m6i.large', 'm5.large'], capacity: { spot: true } },
    { name: 'training', instanceTypes: ['p5.48xlarge'], efa: true },
  ],
};

function eventsOf(index: number): object[] {
  const events = ['organizations', 'control-tower'].map((source) => sampleEvent(`${source}-account-created`, index));
  return [...events, ...events];
}

async function vend(accounts: number) {
  const started = { real: performance.now(), cpu: process.cpuUsage() };
  const yard = await openYard({
    config: { blueprints: [blueprint], limits: { runsInFlight: 'unlimited' } },
    world: { throttling: true },
    keepsHistory: false,
  });
  const begin = Date.now();
  await Promise.all(Array.from({ length: accounts }, (_, index) => eventsOf(index).map(yard.emit)).flat());
  await yard.settle();

  const groups = await yard.api.allGroups();
  const lastReady = Math.max(...groups.map(({ updatedAt }) => Date.parse(updatedAt)));
  const { user, system } = process.cpuUsage(started.cpu);
  const result = {
    accounts,
    groups: groups.length,
    ready: groups.filter(({ state, generation }) => state === 'Ready' && generation === 1).length,
    simulatedSeconds: Math.round((lastReady - begin) / 1000),
    transitions: yard.executions.reduce((sum, { transitions }) => sum + transitions, 0),
    wallSeconds: Number(((performance.now() - started.real) / 1000).toFixed(1)),
    cpuSeconds: Number(((user + system) / 1e6).toFixed(1)),
    peakMegabytes: Math.round((process.resourceUsage().maxRSS * 1024) / 1e6),
  };
  yard.close();
  return result;
}

const one = await vend(1);
const many = await vend(ACCOUNTS);
printTable(
  [one, many].map((result) => ({
    Accounts: result.accounts,
    'Groups Ready': result.ready,
    'Simulated seconds': result.simulatedSeconds,
    Transitions: result.transitions,
    Seconds: result.wallSeconds,
    'CPU seconds': result.cpuSeconds,
    'Peak MB': result.peakMegabytes,
  })),
);
console.log(
  `Simulated time is ${(many.simulatedSeconds / one.simulatedSeconds).toFixed(2)} times that of one account.`,
);

const expected = ACCOUNTS * blueprint.groups.length;
if (many.groups !== expected || many.ready !== expected) {
  console.error(`Expected exactly ${expected} groups, each Ready after one request.`);
  process.exitCode = 1;
}
