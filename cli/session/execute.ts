import { once } from 'node:events';
import { join } from 'node:path';
import { config } from 'zod';
import type { Rehearsal } from '../../sandbox/aws/rehearsal.ts';
import { counted } from '../../shared/spec/counted.ts';
import { Failure, Refusal } from '../../shared/spec/errors.ts';
import { problem } from '../../shared/spec/problem.ts';
import { problemLines } from '../output/problems.ts';
import { type Io, Screen } from '../output/screen.ts';
import { wrap } from '../output/text.ts';
import { EXIT, type Result } from './result.ts';
import type { Access, GlobalFlags, Session } from './session.ts';
import { checkTarget, homeOf, isEmbedded, openTarget, type Target } from './target.ts';

// Zod compiles each object schema at its first use, which takes longer than a command saves by it.
config({ jitless: true });

const TARGET_NOTES: Record<string, string> = {
  sandbox: 'simulated AWS; no real nodes',
  local: 'AWS as your SDK settings name it',
};

function resultOfError(error: unknown, session: Session): Result {
  const { screen, flags } = session;
  if (screen.io.env.NODEYARD_DEBUG) console.error(error);
  if (error instanceof Refusal) return { exit: EXIT.refused, problems: error.problems };
  const { name, message, code } = error as NodeJS.ErrnoException;
  if (code === 'ENOSPC' || code === 'EDQUOT') {
    const full = `The disk is full, so ${homeOf(session)} holds what was last saved. Free some space, and repeat the command.`;
    return { exit: EXIT.failed, problems: [problem('DiskFull', '', full)] };
  }
  const hasLog = error instanceof Failure && error.code === 'InternalError' && isEmbedded(flags.target);
  const log = hasLog && `The log is ${join(homeOf(session), `${flags.target}.log`)}.`;
  const failure =
    error instanceof Failure
      ? problem(error.code, '', [message, error.nextAction, log].filter(Boolean).join('\n'))
      : problem(name, '', `${message || name} (set NODEYARD_DEBUG=1 for the stack trace)`);
  return { exit: EXIT.failed, problems: [failure] };
}

function interruption({ flags, underway }: Session): Result {
  const flag = flags.target === 'sandbox' ? '' : ` --target ${flags.target}`;
  const goesOn = isEmbedded(flags.target)
    ? 'has paused, and what was started keeps running. To pick it up, repeat this command.'
    : 'goes on in the pipeline.';
  const message = underway
    ? `The work on ${underway.what} ${goesOn} To look: ${underway.statusCommand}${flag}`
    : 'The command was stopped.';
  return { exit: EXIT.interrupted, problems: [problem('Interrupted', '', message)] };
}

function assumptionLines(screen: Screen, assumptions: string[]): string[] {
  if (assumptions.length === 0) return [];
  const lines = assumptions.flatMap((text) => wrap(text, screen.width, '  - ', '    '));
  return ['', ...['The sandbox assumed (state your own facts with --world):', ...lines].map(screen.colors.dim)];
}

function showRehearsal(screen: Screen, { podsEvicted, podsKilled }: Rehearsal): void {
  if (podsEvicted + podsKilled === 0) return;
  const text = `In this rehearsal: ${counted(podsEvicted, 'pod')} evicted, ${podsKilled} killed with no eviction.`;
  screen.print(['', ...wrap(text, screen.width, '')]);
}

async function listUnfinished(screen: Screen, { api }: Target, { groups = [] }: Result): Promise<void> {
  const others = (await api.allGroups()).filter(
    ({ id, settled }) => !settled && groups.every((named) => named.id !== id),
  );
  if (others.length === 0) return;
  const listed = others.map(({ id, action }) => `${id} (${action})`).join(', ');
  screen.note(
    `Unfinished, and left as it stands: ${listed}. To go on, repeat that command, or run: nodeyard run --target local`,
  );
}

/** What every command shares: the target and its name, errors without stack traces, Ctrl-C, and the JSON document. */
export async function execute(io: Io, flags: GlobalFlags, run: (session: Session) => Promise<Result>): Promise<number> {
  const screen = new Screen(io, flags.json ?? false);
  let target: Target | undefined;
  let mayChange = false;
  let assumedBefore = new Set<string>();
  const assumed = (): string[] => target?.embedded?.assumptions().map(({ message }) => message) ?? [];

  async function connect(access: Access, region?: string): Promise<Target> {
    if (target) return target;
    target = await openTarget(session, access, region);
    assumedBefore = new Set(assumed());
    mayChange = access === 'change';
    if (mayChange) await target.embedded?.resume();
    if (flags.world) await (await import('./worlds.ts')).addWorlds(session, target, flags.world);
    return target;
  }
  const session: Session = { flags, screen, connect };

  async function work(): Promise<Result> {
    checkTarget(session);
    screen.heading = [flags.target, TARGET_NOTES[flags.target] ?? 'the deployed stack'];
    const interrupted = once(io.signal, 'abort').then(() => Promise.reject(io.signal.reason));
    const result = await Promise.race([run(session), interrupted]);
    if (target && mayChange && flags.target === 'local') await listUnfinished(screen, target, result);
    return result;
  }
  const result = await work().catch((error) => {
    const ending = io.signal.aborted ? interruption(session) : resultOfError(error, session);
    screen.report(problemLines(ending.problems ?? [], screen));
    return ending;
  });

  const assumptions = assumed().filter((text) => !assumedBefore.has(text));
  if (screen.isDocument) screen.progress(assumptionLines(screen, assumptions));
  else screen.print(assumptionLines(screen, assumptions));
  const rehearsal = target?.embedded?.rehearsal?.();
  if (rehearsal) showRehearsal(screen, rehearsal);
  const unsaved = await target?.embedded?.close().catch((error) => resultOfError(error, session));
  if (unsaved) screen.report(problemLines(unsaved.problems ?? [], screen));
  const { exit, problems = [], groups = [], more } = { ...result, ...unsaved };
  screen.end({
    target: flags.target,
    problems,
    groups,
    ...more,
    ...(flags.target === 'sandbox' && { assumptions, rehearsal }),
  });
  return exit;
}
