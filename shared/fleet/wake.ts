import { SendTaskSuccessCommand, SFNClient } from '@aws-sdk/client-sfn';
import { hubClient } from '../aws/clients.ts';
import type { Host } from '../aws/host.ts';
import { updateItem } from '../store/items.ts';
import { fleetKey } from './fleet-record.ts';

/** Whichever comes first leaves word for the other: the fleet's wait its task token, or a group's run that it has ended. */
interface Word {
  token?: string;
  hasEnded?: boolean;
}

/** Stores what `reply` makes of the word that was left, and gives that word. */
async function exchange(host: Host, fleetId: string, reply: (left: Word) => Word): Promise<Word> {
  let left: Word = {};
  const change = (stored: Word = {}): Word => {
    left = stored;
    return reply(stored);
  };
  await updateItem(host, fleetKey(fleetId, 'wake'), change, { expiresInDays: 1 });
  return left;
}

/** False if the wait was over already. */
async function endWait(host: Host, taskToken: string): Promise<boolean> {
  try {
    await hubClient(host, SFNClient).send(new SendTaskSuccessCommand({ taskToken, output: '{}' }));
    return true;
  } catch (error) {
    if (['TaskTimedOut', 'TaskDoesNotExist', 'InvalidToken'].includes((error as Error).name)) return false;
    throw error;
  }
}

export async function awaitGroups(host: Host, { fleetId, token }: { fleetId: string; token: string }): Promise<void> {
  const left = await exchange(host, fleetId, ({ hasEnded }) => (hasEnded ? {} : { token }));
  if (left.hasEnded) await endWait(host, token);
}

/** Has the fleet look at its groups now, or as soon as it would next wait. */
export async function wakeFleet(host: Host, fleetId: string): Promise<void> {
  const { token } = await exchange(host, fleetId, (left) => (left.token ? {} : { hasEnded: true }));
  if (token && !(await endWait(host, token))) await wakeFleet(host, fleetId);
}
