// The same month of interruptions, faults and weekly images, with nobody watching and by hand.
//
//   npx tsx bench/sections/unattended.ts [days] [seed]
import { MONTH, simulate } from '../../test/patching/month.ts';

const [days = 30, seed = MONTH.seed] = process.argv.slice(2).map(Number);
const story = { ...MONTH, hours: days * 24, seed };
const unattended = await simulate('unattended', story);
const byHand = await simulate('by hand', story);

const row = (outcome: typeof byHand) => ({
  incidents: outcome.incidents,
  'node-hours lost': Number(outcome.sickNodeHours.toFixed(1)),
  'pods killed': outcome.podsKilled,
  'automatic rolls': outcome.upgrades,
  failed: outcome.failedUpgrades,
  'outside a window': outcome.outsideWindow,
  'oldest image, days': Math.round(outcome.oldestImageDays),
  'laws broken': outcome.breaches.length,
});
console.table({ 'by hand': row(byHand), unattended: row(unattended) });
const fall = (key: 'sickNodeHours' | 'podsKilled') => `${(100 * (1 - unattended[key] / byHand[key])).toFixed(1)}%`;
console.log(
  `In ${days} days, node-hours lost fell by ${fall('sickNodeHours')}, and pods killed by ${fall('podsKilled')}.`,
);
for (const breach of [...byHand.breaches, ...unattended.breaches]) console.log(breach);
if (byHand.breaches.length + unattended.breaches.length + unattended.outsideWindow > 0) process.exitCode = 1;
