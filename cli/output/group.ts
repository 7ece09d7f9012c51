import { counted } from '../../shared/spec/counted.ts';
import type { GroupStatus, NodeStatus, Step, TimelineEntry } from '../../shared/spec/status.ts';
import { costText } from './group-cost.ts';
import { inline } from './plan.ts';
import type { Style } from './screen.ts';
import {
  ageOf,
  causeLines,
  factLines,
  nodeTable,
  pausedText,
  readyText,
  repairLines,
  rollText,
  secondsOf,
  shortDevices,
  sickLines,
  stateText,
} from './status.ts';
import { bar, duration, moment, table, wrap } from './text.ts';

/** More healthy nodes than this take one line. */
const HEALTHY_LISTED = 8;

/** Nodes can be Ready while a device plugin is missing, which is worth a line for each kind of device. */
function deviceLines(nodes: NodeStatus[], { width }: Style): string[] {
  const devices = nodes.flatMap((node) => Object.entries(node.devices ?? {}));
  return [...new Set(devices.map(([name]) => name))].flatMap((name) => {
    const counts = devices.filter(([other]) => other === name).map(([, count]) => count);
    const total = (key: 'advertised' | 'expected'): number => counts.reduce((sum, count) => sum + count[key], 0);
    return wrap(`${name}: ${total('advertised')} of ${total('expected')} advertised`, width, '  ');
  });
}

function stepLines(steps: Step[], { colors, width }: Style): string[] {
  const total = steps.reduce((sum, step) => sum + secondsOf(step), 0);
  const rows = steps.map((step) => [
    step.step,
    duration(secondsOf(step)).padStart(6),
    colors.dim(bar(secondsOf(step), total, 20)) + (step.seconds === undefined ? ' running' : ''),
  ]);
  return table(rows, width, '  ');
}

/** Those in trouble stand first. */
function nodeLines(nodes: NodeStatus[], style: Style, wide: boolean): string[] {
  const isHealthy = (node: NodeStatus) => node.state === 'Ready' && shortDevices(node).length === 0;
  const healthy = nodes.filter(isHealthy);
  const troubled = nodes.filter((node) => !isHealthy(node));
  if (wide || healthy.length <= HEALTHY_LISTED) return nodeTable([...troubled, ...healthy], style, wide);
  const outdated = healthy.filter((node) => node.outdated).length;
  const summary = `${healthy.length} Ready${outdated > 0 ? `, ${outdated} of them outdated` : ''}. --wide lists each.`;
  return [...nodeTable(troubled, style), `  ${summary}`];
}

function imageText({ images, image }: GroupStatus): string {
  const lines = images.map(({ family, release, id, nodes }) =>
    [family, release, id, nodes && images.length > 1 && `on ${counted(nodes, 'node')}`].filter(Boolean).join(' '),
  );
  const isAhead = image && images.every(({ id }) => id !== image.id);
  // The age is that of the image in force, which after a rollback is not the newest.
  const inForce = image && (isAhead || images.length > 1) && `new nodes get ${image.release ?? image.id}`;
  const age = image?.createdAt && `${ageOf(image.createdAt)} old`;
  return [...lines, [inForce, age].filter(Boolean).join(', ')].filter(Boolean).join('\n');
}

export function detailLines(status: GroupStatus, style: Style, wide = false): string[] {
  const { colors } = style;
  const { instances = [], steps, reservation, nextWindow } = status;
  const evidence = status.evidence ? `, evidence: ${status.evidence}` : '';
  const fact = (label: string, text?: string): string[] => factLines(label, text, style);
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', colors.dim(title), ...lines] : [];
  const end = reservation?.endsAt ? `, until ${moment(reservation.endsAt)}` : '';
  return [
    '',
    colors.bold(status.id),
    `  State  ${stateText(status.state, colors)}, ${readyText(status)} nodes ready${evidence}`,
    ...fact('Roll', rollText(status)),
    ...fact('Paused', pausedText(status)),
    ...fact('Waits', status.waitingFor && `for ${status.waitingFor}`),
    ...(status.cause ? causeLines(status.cause, style) : []),
    ...sickLines(status, style),
    ...repairLines(status, style),
    ...fact('Type', [status.type, ...status.instanceTypes].join(', ')),
    ...fact('Image', imageText(status)),
    ...fact('Window', nextWindow && `${moment(nextWindow.opensAt)} to ${moment(nextWindow.closesAt)}`),
    ...fact('Zones', status.zones?.join(', ')),
    ...fact('Slots', reservation && `in ${reservation.ids.join(', ')}${end}`),
    ...fact('Cost', status.cost && costText(status.cost)),
    ...fact('Set', status.set),
    ...fact(
      'Asked',
      `by ${status.requestedBy} (generation ${status.generation}, correlation id ${status.correlationId})`,
    ),
    ...section('Nodes', [...nodeLines(instances, style, wide), ...deviceLines(instances, style)]),
    ...section('Steps of the newest request', stepLines(steps, style)),
  ];
}

const valueText = (value: unknown): string => (value === undefined ? 'none' : inline(value));

export function timelineLines(entries: TimelineEntry[], style: Style): string[] {
  return entries.flatMap(({ generation, action, changes = [], outcome, requestedBy, endedAt, cause, steps }) => [
    '',
    `${style.colors.bold(`#${generation} ${action}`)}: ${stateText(outcome, style.colors)} at ${moment(endedAt)}`,
    ...wrap(`by ${requestedBy}`, style.width, '  '),
    ...changes.flatMap(({ path, live, wanted }) =>
      wrap(`${path}: ${valueText(live)} → ${valueText(wanted)}`, style.width, '  ', '    '),
    ),
    ...(cause ? causeLines(cause, style) : []),
    ...stepLines(steps, style),
  ]);
}
