import { type Command, InvalidArgumentError } from 'commander';

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(text);
}

export function portNumber(text: string): number {
  if (wholeNumber(text) > 65_535) throw new InvalidArgumentError('A port is at most 65535.');
  return Number(text);
}

export function speedFactor(text: string): number {
  const factor = text === 'instant' ? Number.POSITIVE_INFINITY : Number(text);
  if (!(factor > 0)) throw new InvalidArgumentError('Expected a number above 0, or "instant".');
  return factor;
}

const countOrPercent = (text: string): number | string => (/^\d+%$/.test(text) ? text : wholeNumber(text));

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function namePairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const pairs = text.split(',').map((pair) => pair.trim().split('='));
  if (pairs.some((pair) => pair.length !== 2 || pair.includes(''))) {
    throw new InvalidArgumentError('Expected FROM=TO, such as Standard_D4_v3=m6i.xlarge.');
  }
  return { ...earlier, ...Object.fromEntries(pairs) };
}

export const withPlace = (command: Command, verb: string): Command =>
  command
    .option('--cluster <name>', `${verb} this cluster`)
    .option('--region <name>', `${verb} this region`)
    .option('--account <id>', `${verb} this account`);

export const withInputFlags = (command: Command): Command =>
  withPlace(command, 'put the groups in').option(
    '--map <from=to>',
    "the AWS name for another cloud's machine type, zone or volume type (repeatable)",
    namePairs,
  );

export const withSelector = (command: Command): Command =>
  withPlace(command, 'only groups in')
    .option('--name <pattern>', 'only groups of this name; * stands for any text')
    .option('--image <ami>', 'only groups on this AMI id, release or family');

export const withNoWait = (command: Command): Command =>
  command.option('--no-wait', 'return once the request is accepted');

export const withWorkFlags = (command: Command): Command =>
  withNoWait(command).option('--force', 'end pods that a disruption budget protects; pass an unreachable cluster');

export const withChangeFlags = (command: Command): Command =>
  withWorkFlags(command).option('--dry-run', 'only show the plan');

export const withRollout = (command: Command): Command =>
  command
    .option('--canary <n>', 'groups, or a percentage, that must succeed first', countOrPercent)
    .option('--wave-size <n>', 'groups, or a percentage, in each wave', countOrPercent)
    .option('--failure-budget <n>', 'start no more groups after more failures than this', countOrPercent)
    .option('--concurrency <n>', 'groups changing at once in one account and region', wholeNumber);

export const withExamples = (command: Command, ...examples: string[]): Command =>
  command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
