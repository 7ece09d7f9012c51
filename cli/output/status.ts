import type { Cause, NodeStatus, State, Step } from '../../shared/spec/status.ts';
import type { GroupReport } from '../session/result.ts';
import type { Colors, Style } from './screen.ts';
import { duration, moment, printable, table, wrap } from './text.ts';

const STATE_COLORS: Partial<Record<string, 'green' | 'red' | 'yellow' | 'dim'>> = {
  Ready: 'green',
  Failed: 'red',
  Degraded: 'red',
  NotReady: 'red',
  Unverified: 'yellow',
  WaitingForCapacity: 'yellow',
  Deleted: 'dim',
  Released: 'dim',
  Superseded: 'dim',
};

export const stateText = (state: State | NodeStatus['state'] | 'Superseded', colors: Colors): string =>
  colors[STATE_COLORS[state] ?? 'cyan'](state);

export function causeLines({ code, message, nextAction }: Cause, { colors, width }: Style): string[] {
  return [
    ...wrap(`${code}: ${message}`, width, `  ${colors.red('Cause')}  `),
    ...(nextAction ? wrap(nextAction, width, `  ${colors.bold('Next')}   `) : []),
  ];
}

export const readyText = ({ nodes, evidence }: Pick<GroupReport, 'nodes' | 'evidence'>): string =>
  `${evidence === 'ec2-only' ? '?' : nodes.ready}/${nodes.desired}`;

export const ageOf = (time: string | undefined): string =>
  time ? duration((Date.now() - Date.parse(time)) / 1000) : '-';

export const pausedText = ({ paused, name }: Pick<GroupReport, 'paused' | 'name'>): string | undefined =>
  paused && `by ${paused.by} at ${moment(paused.at)}. To go on: nodeyard resume ${name}`;

export const rollText = ({ roll }: Pick<GroupReport, 'roll'>): string | undefined =>
  roll && `${roll.replaced} of ${roll.total} replaced`;

export const factLines = (label: string, text: string | undefined, { width }: Style): string[] =>
  text ? wrap(text, width, `  ${label.padEnd(7)}`) : [];

const SICK_LISTED = 5;

export function sickLines({ sickNodes = [] }: Pick<GroupReport, 'sickNodes'>, style: Style): string[] {
  const lines = sickNodes
    .slice(0, SICK_LISTED)
    .map(({ instanceId, condition, reason, since, repair }) =>
      printable(`${instanceId}: ${[condition, reason].filter(Boolean).join(' ')}, for ${ageOf(since)}. ${repair}`),
    );
  const more = sickNodes.length > SICK_LISTED ? ['More nodes are sick. --json lists them.'] : [];
  return [...lines, ...more].flatMap((line) => factLines('Sick', line, style));
}

export const repairLines = ({ repairs = [] }: Pick<GroupReport, 'repairs'>, style: Style): string[] =>
  repairs
    .slice(-SICK_LISTED)
    .map(
      ({ instanceId, action, at }) =>
        `${instanceId} was ${action === 'Reboot' ? 'rebooted' : 'replaced'} at ${moment(at)}`,
    )
    .flatMap((line) => factLines('Repair', line, style));

function explanation(group: GroupReport, style: Style): string[] {
  const { id, name, cause, waitingFor } = group;
  const lines = [
    ...factLines('Roll', rollText(group), style),
    ...factLines('Paused', pausedText(group), style),
    ...factLines('Waits', waitingFor && `for ${waitingFor}`, style),
    ...(cause ? causeLines(cause, style) : []),
    ...sickLines(group, style),
    ...repairLines(group, style),
  ];
  return lines.length > 0 ? ['', style.colors.bold(id ?? name), ...lines] : [];
}

const WIDE_COLUMNS: Record<string, (group: GroupReport) => string | undefined> = {
  TYPE: ({ type }) => type,
  INSTANCES: ({ instanceTypes }) => instanceTypes?.join(','),
  VERSION: ({ images = [] }) => [...new Set(images.map(({ kubernetesVersion }) => kubernetesVersion ?? '?'))].join(','),
  IMAGE: ({ images = [] }) => images.map(({ id, release }) => release ?? id).join(','),
  'IMAGE-AGE': ({ image }) => ageOf(image?.createdAt),
  WINDOW: ({ nextWindow }) => nextWindow?.opensAt.replace(/:\d\d\.\d+/, ''),
  AGE: ({ createdAt }) => ageOf(createdAt),
  OWNER: ({ requestedBy }) => requestedBy?.replace(/^arn:[^/]*\//, ''),
};

/**
 * A row for each group, then what holds up those that are not Ready. An id would fill most of a line, so the groups
 * stand under their cluster. `wide` has the whole id in each row, for `grep`, and lines as long as they need.
 */
export function groupTable(groups: GroupReport[], style: Style, { wide = false, showsAge = false } = {}): string[] {
  const { colors, width } = style;
  const columns: typeof WIDE_COLUMNS = {
    GROUP: ({ id, name }) => (wide ? (id ?? name) : `  ${name}`),
    STATE: ({ state }) => stateText(state, colors),
    READY: readyText,
    ...(groups.some(({ outcome }) => outcome) && { OUTCOME: ({ outcome }) => outcome }),
    ...(showsAge && { READ: ({ observedAt }) => `${ageOf(observedAt)} ago` }),
    ...(wide && WIDE_COLUMNS),
  };
  const clusterOf = (group?: GroupReport) => group?.id?.slice(0, group.id.lastIndexOf('/'));
  const rows = groups.flatMap((group, index) => {
    const cluster = clusterOf(group);
    const isFirst = !wide && cluster && cluster !== clusterOf(groups[index - 1]);
    return [...(isFirst ? [[colors.bold(cluster)]] : []), Object.values(columns).map((cell) => cell(group) || '-')];
  });
  const header = Object.keys(columns).map(colors.dim);
  return [
    '',
    ...table([header, ...rows], wide ? Infinity : width),
    ...groups.flatMap((group) => explanation(group, style)),
  ];
}

export const shortDevices = ({ devices = {} }: NodeStatus): string[] =>
  Object.entries(devices).flatMap(([name, { advertised, expected }]) =>
    advertised < expected ? `${advertised}/${expected} ${name}` : [],
  );

export function nodeTable(nodes: NodeStatus[], { colors, width }: Style, wide = false): string[] {
  const rows = nodes.map((node) => {
    const { instanceId, instanceType, zone, state, outdated, name, kubeletVersion, image } = node;
    const remarks = [...(outdated ? ['outdated'] : []), ...shortDevices(node)].join(', ');
    const more = wide ? [name, kubeletVersion, image].map((cell) => printable(cell ?? '-')) : [];
    return [
      instanceId,
      instanceType,
      zone,
      ...more,
      stateText(state, colors) + (remarks && colors.yellow(` (${remarks})`)),
    ];
  });
  return table(rows, wide ? Infinity : width, '  ');
}

export const secondsOf = ({ seconds, startedAt }: Step): number =>
  seconds ?? (Date.now() - Date.parse(startedAt)) / 1000;
