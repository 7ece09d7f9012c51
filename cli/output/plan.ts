import { gunzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import type { Change, FieldChange } from '../../shared/spec/change.ts';
import { counted } from '../../shared/spec/counted.ts';
import type { GroupReport } from '../session/result.ts';
import { costSummary, costText } from './group-cost.ts';
import type { Style } from './screen.ts';
import { printable, wrap } from './text.ts';

export interface PlanView {
  details?: boolean;
  showUserData?: boolean;
}

const ACTIONS = {
  create: { sign: '+', color: 'green' },
  update: { sign: '~', color: 'yellow' },
  replace: { sign: '±', color: 'magenta' },
  delete: { sign: '-', color: 'red' },
} as const;

/** The parts of a create call that tell one resource from another. `--details` shows the rest. */
const HIGHLIGHTS: Partial<Record<Change['kind'], string[]>> = {
  'placement-group': ['Strategy', 'PartitionCount'],
  'security-group': ['Description'],
  'launch-template': [
    'ImageId',
    'InstanceType',
    'KeyName',
    'BlockDeviceMappings',
    'NetworkInterfaces',
    'CapacityReservationSpecification',
  ],
  'managed-node-group': ['instanceTypes', 'amiType', 'releaseVersion', 'capacityType', 'scalingConfig', 'subnets'],
  'auto-scaling-group': ['MinSize', 'DesiredCapacity', 'MaxSize', 'VPCZoneIdentifier'],
};

const NODES_SHOWN = 10;

type Members = Record<string, unknown>;

export function inline(value: unknown): string {
  if (Array.isArray(value)) return value.map(inline).join(', ');
  if (typeof value !== 'object' || value === null) return String(value).replaceAll(/,(?=\S)/g, ', ');
  return Object.entries(value)
    .map(([key, item]) => `${key} ${inline(item)}`)
    .join(', ');
}

function interfaceSummary(interfaces: Members[]): string {
  const types = interfaces.map(({ InterfaceType = 'interface' }) => String(InterfaceType));
  return [...new Set(types)].map((type) => `${types.filter((other) => other === type).length} × ${type}`).join(', ');
}

function volumeSummary({ DeviceName, Ebs }: Members): string {
  const { VolumeSize, VolumeType, Encrypted } = (Ebs ?? {}) as Members;
  return [DeviceName, VolumeSize && `${VolumeSize} GiB`, VolumeType, Encrypted && 'encrypted']
    .filter(Boolean)
    .join(' ');
}

function summaryOf(key: string, value: unknown): string {
  if (key === 'NetworkInterfaces') return interfaceSummary(value as Members[]);
  return key === 'BlockDeviceMappings' ? (value as Members[]).map(volumeSummary).join(', ') : inline(value);
}

function userDataLines(base64: string): string[] {
  const bytes = Buffer.from(base64, 'base64');
  const isCompressed = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const text = printable((isCompressed ? gunzipSync(bytes) : bytes).toString());
  return [
    '      UserData: |',
    ...text
      .trimEnd()
      .split('\n')
      .map((line) => `        ${line}`),
  ];
}

function inputLines({ kind, input = {}, related }: Change, view: PlanView, width: number): string[] {
  const members = (input.LaunchTemplateData ?? input) as Members;
  const userData = view.showUserData && typeof members.UserData === 'string' ? userDataLines(members.UserData) : [];
  if (view.details) {
    const text = stringify({ ...input, ...related }, { lineWidth: width - 6, aliasDuplicateObjects: false });
    return [
      ...printable(text)
        .trimEnd()
        .split('\n')
        .map((line) => `      ${line}`),
      ...userData,
    ];
  }
  const keys = (HIGHLIGHTS[kind] ?? []).filter((key) => members[key] !== undefined);
  return [
    ...keys.flatMap((key) => wrap(`${key}: ${summaryOf(key, members[key])}`, width, '      ', '        ')),
    ...userData,
  ];
}

function fieldLines({ path, live, wanted }: FieldChange, { colors, width }: Style): string[] {
  const side = (sign: string, value: unknown): string[] =>
    value === undefined || value === null ? [] : wrap(`${path}: ${inline(value)}`, width, `    ${sign} `, '        ');
  return [...side('-', live).map(colors.red), ...side('+', wanted).map(colors.green)];
}

function impactOf({ impact, nodesReplaced, nodesRemoved, nodesRebooted, surge, terminateFirst }: Change): string {
  return [
    impact?.replace('-', ' '),
    nodesReplaced && `${counted(nodesReplaced, 'node')} replaced`,
    nodesRemoved && `${counted(nodesRemoved, 'node')} removed`,
    nodesRebooted && `${counted(nodesRebooted, 'node')} rebooted`,
    surge && `up to ${surge} more meanwhile`,
    terminateFirst && 'terminating first, since the reservation is full',
  ]
    .filter(Boolean)
    .join('; ');
}

/** Those that a budget holds stand first. */
function goingLines({ nodes = [] }: Change, { details }: PlanView, { colors, width }: Style): string[] {
  const blockedFirst = nodes.toSorted((a, b) => Number(Boolean(b.blockedBy)) - Number(Boolean(a.blockedBy)));
  const shown = details ? blockedFirst : blockedFirst.slice(0, NODES_SHOWN);
  const lines = shown.flatMap(({ instanceId, name, pods, blockedBy = [] }) => [
    ...wrap(
      [instanceId, name, pods !== undefined && counted(pods, 'pod')].filter(Boolean).join(', '),
      width,
      '      node ',
      '        ',
    ),
    ...blockedBy.flatMap((pod) => wrap(`held now by ${pod}`, width, '        ', '          ')).map(colors.yellow),
  ]);
  return shown.length < nodes.length ? [...lines, `      and ${nodes.length - shown.length} more`] : lines;
}

function changeLines(change: Change, view: PlanView, style: Style): string[] {
  if (change.action === 'none') return [];
  const { sign, color } = ACTIONS[change.action];
  const impact = impactOf(change);
  const title = `${change.kind} ${change.name}${impact ? ` (${impact})` : ''}`;
  const showsInput = change.input && (view.details || !change.fields?.length);
  return [
    ...wrap(title, style.width, `  ${sign} `, '      ').map(style.colors[color]),
    ...(change.fields ?? []).flatMap((field) => fieldLines(field, style)),
    ...(showsInput ? inputLines(change, view, style.width).map(style.colors.dim) : []),
    ...goingLines(change, view, style),
  ];
}

export function groupLines(group: GroupReport, view: PlanView, style: Style): string[] {
  const changes = group.changes.flatMap((change) => changeLines(change, view, style));
  const steps = changes.length > 0 ? (group.installSteps ?? []) : [];
  return [
    '',
    style.colors.bold(printable(group.id ?? group.name)),
    ...(changes.length > 0 ? changes : ['  No changes.']),
    ...steps.flatMap((step) => wrap(`at boot: ${step}`, style.width, '  · ')).map(style.colors.dim),
    ...(changes.length > 0 && group.cost ? wrap(costText(group.cost), style.width, '  Cost: ') : []),
  ];
}

export function planSummary(groups: GroupReport[]): string {
  const actions = groups.flatMap(({ changes }) => changes.map(({ action }) => action));
  const totals = Object.keys(ACTIONS)
    .map((action) => ({ action, count: actions.filter((other) => other === action).length }))
    .filter(({ count }) => count > 0)
    .map(({ action, count }) => `${count} to ${action}`);
  return totals.join(', ') || 'no changes';
}

/** A plan reads like a diff: what is added, what changes from what, and what that does to the nodes. */
export function planLines(groups: GroupReport[], view: PlanView, style: Style): string[] {
  const planned = groups.filter(({ changes }) => changes.length > 0);
  if (planned.length === 0) return [];
  const cost = planned.length > 1 ? costSummary(planned) : undefined;
  return [
    ...planned.flatMap((group) => groupLines(group, view, style)),
    '',
    ...(cost ? wrap(cost, style.width) : []),
    `Plan: ${planSummary(planned)}.`,
  ];
}
