// The same month of shifting demand, expiries and blocks, with static targeting and with pools.
//
//   npx tsx bench/sections/month.ts [days] [seed]
import { dollars } from '../../shared/spec/dollars.ts';
import { recovered, saved, simulate } from '../../test/capacity/month.ts';

const [days = 30, seed] = process.argv.slice(2).map(Number);
const fixed = await simulate('static', days, seed);
const rebalanced = await simulate('pooled', days, seed);

const row = (outcome: typeof fixed) => ({
  'idle slot-hours': Math.round(outcome.idle),
  unavoidable: Math.round(outcome.unavoidable),
  idle: dollars(outcome.dollars.idle),
  'idle, as reported': outcome.runs > 0 ? dollars(outcome.dollars.reportedIdle) : '',
  'On-Demand': dollars(outcome.dollars.onDemand),
  runs: outcome.runs,
  'nodes disrupted': outcome.terminated.nodes,
  'most in a run': outcome.mostDisrupted,
  'below a floor': outcome.terminated.belowFloor,
  'with pods left': outcome.terminated.withPods,
  'failed executions': outcome.failures,
});
console.table({ 'static targeting': row(fixed), rebalanced: row(rebalanced) });
console.log(
  `Recovered: ${(100 * recovered(fixed, rebalanced)).toFixed(1)}% of what could be recovered in ${days} days.`,
);
console.log(`Saved: ${dollars(saved(fixed, rebalanced))} of On-Demand instances, at list prices.`);
