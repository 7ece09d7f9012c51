import { fleetLines } from '../output/fleet.ts';
import { EXIT, type Result } from '../session/result.ts';
import type { Session } from '../session/session.ts';

export async function halt(session: Session, id: string): Promise<Result> {
  const { screen } = session;
  const { api } = await session.connect('change');
  const fleet = await api.haltFleet(id);
  screen.print(fleetLines(fleet, screen));
  if (fleet.counts.running > 0) screen.note('The groups that have started go on. To stop one: nodeyard pause GROUP');
  return { exit: EXIT.done, more: { fleet } };
}
