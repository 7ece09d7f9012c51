import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Embedded } from '../../sandbox/embedded.ts';
import { type ApiClient, createApiClient } from '../client/api-client.ts';
import { refusal } from './refusal.ts';
import type { Access, Session } from './session.ts';

export interface Target {
  api: ApiClient;
  /** The account of a request that names none. */
  defaultAccount(): Promise<string>;
  /** Waits between two polls, the longer the longer the work has taken. */
  pause(secondsSoFar: number): Promise<void>;
  embedded?: Embedded;
}

/** A poll of `local` reads memory, not AWS. */
const LOCAL_POLL_SECONDS = 0.5;

const between = (least: number, value: number, most: number): number => Math.min(Math.max(value, least), most);

export const isEmbedded = (target: string): target is 'sandbox' | 'local' => target === 'sandbox' || target === 'local';

export const homeOf = ({ screen }: Session): string => resolve(screen.io.env.NODEYARD_HOME || '.nodeyard');

export function checkTarget({ flags }: Session): void {
  if (!isEmbedded(flags.target) && !(flags.target.startsWith('https://') && URL.canParse(flags.target))) {
    throw refusal('UnknownTarget', `${flags.target} is no target. Use sandbox, local or an https:// URL.`);
  }
  if (flags.world && flags.target !== 'sandbox') {
    throw refusal('WorldNeedsSandbox', `--world adds facts to the sandbox, but the target is ${flags.target}.`);
  }
}

async function openDeployed(url: string): Promise<Target> {
  const { signedTransport } = await import('../client/signed-transport.ts');
  const api = createApiClient(await signedTransport(url));
  return {
    api,
    defaultAccount: async () => (await api.installation()).account,
    pause: (soFar) => setTimeout(1000 * between(1, soFar / 100, 15)),
  };
}

export async function openTarget(session: Session, access: Access, region?: string): Promise<Target> {
  const { flags, screen } = session;
  const { target, profile } = flags;
  if (profile && target === 'sandbox') screen.note('The sandbox uses no credentials, so --profile has no effect.');
  else if (profile) process.env.AWS_PROFILE = profile;
  if (!isEmbedded(target)) return openDeployed(target);

  const { openEmbedded } = await import('../../sandbox/embedded.ts');
  const home = homeOf(session);
  const embedded = await openEmbedded({
    target,
    home,
    region,
    readOnly: access === 'read' && !flags.world,
    onBusy: () =>
      screen.note(
        `Another nodeyard command is working in ${home}. Waiting for it to end. To go first, end it with Ctrl-C.`,
      ),
  });
  // On the virtual clock a poll is all that costs time, so a wait of days takes long strides.
  const seconds = (soFar: number) => (target === 'sandbox' ? between(15, soFar / 8, 3600) : LOCAL_POLL_SECONDS);
  return {
    api: createApiClient(embedded.transport()),
    defaultAccount: async () => embedded.account,
    pause: (soFar) => embedded.sleep(seconds(soFar)),
    embedded,
  };
}
