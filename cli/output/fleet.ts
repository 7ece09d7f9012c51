import type { FleetStatus } from '../../shared/spec/api-fleet.ts';
import type { Style } from './screen.ts';
import { table, wrap } from './text.ts';

export function fleetSummary({ counts, wave }: FleetStatus): string {
  const parts = Object.entries(counts).flatMap(([outcome, count]) => (count > 0 ? `${count} ${outcome}` : []));
  return `${wave.total > 1 ? `wave ${wave.current} of ${wave.total}` : 'groups'}: ${parts.join(', ')}`;
}

export const fleetLines = (fleet: FleetStatus, { colors, width }: Style): string[] => [
  '',
  `${colors.bold(fleet.id)}: ${fleet.state}`,
  ...(fleet.reason ? wrap(fleet.reason, width, '  ') : []),
  ...table(
    fleet.groups.map(({ id, outcome }) => [id, outcome]),
    width,
    '  ',
  ),
];
