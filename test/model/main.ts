import { parseArgs } from 'node:util';
import { explore, scenarios } from './explore.ts';

const options = {
  nodes: { type: 'string', default: '4' },
  events: { type: 'string', default: '2' },
  only: { type: 'string', default: '' },
} as const;
const { nodes, events, only } = parseArgs({ options }).values;

let total = 0;
for (const scenario of [...scenarios(Number(nodes))].filter(({ name }) => name.includes(only))) {
  try {
    const states = explore(scenario, Number(events));
    total += states;
    console.log(`${String(states).padStart(9)}  ${scenario.name}`);
  } catch (error) {
    console.log(error.message);
    process.exitCode = 1;
  }
}
console.log(`${String(total).padStart(9)}  states in all`);
