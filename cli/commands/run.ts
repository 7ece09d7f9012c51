import { refusal } from '../session/refusal.ts';
import type { Result } from '../session/result.ts';
import type { Session } from '../session/session.ts';

const STRIDE_SECONDS = 3600;

export async function run(session: Session): Promise<Result> {
  const { flags, screen } = session;
  if (flags.target !== 'local') {
    throw refusal(
      'InvalidArguments',
      'This is for --target local. A deployed stack runs by itself, and the sandbox has: sandbox advance',
    );
  }
  const { embedded } = await session.connect('change');
  await embedded?.resumeAll();
  screen.note(
    'Running unfinished work and the schedules until Ctrl-C. Other commands that change something wait for that.',
  );
  for (;;) await embedded?.advance(STRIDE_SECONDS);
}
