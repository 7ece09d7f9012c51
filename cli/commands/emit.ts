import { randomUUID } from 'node:crypto';
import { Refusal } from '../../shared/spec/errors.ts';
import { problem } from '../../shared/spec/problem.ts';
import { followFleet } from '../follow/fleet.ts';
import { followGroups, statusesOf } from '../follow/groups.ts';
import { awsDocumentOf } from '../input/aws-document.ts';
import type { Field } from '../input/field.ts';
import { readDocuments } from '../input/files.ts';
import { locate } from '../input/origins.ts';
import { fileRefusal } from '../input/source-node.ts';
import { wrap } from '../output/text.ts';
import { refusal, unlessMissing } from '../session/refusal.ts';
import { EXIT, type Result } from '../session/result.ts';
import type { Session } from '../session/session.ts';
import { isEmbedded } from '../session/target.ts';

const FIRST_POLL_SECONDS = 5;

async function readEvent(file: string): Promise<Field> {
  const [event, another] = [...(await readDocuments(file))];
  if (!event || another || !['source', 'detail-type', 'detail'].every((key) => event.get(key))) {
    throw fileRefusal(file, 'InvalidEvent', 'Expected one EventBridge event, with source, detail-type and detail.');
  }
  return event;
}

export async function run(session: Session, file: string, { wait }: { wait: boolean }): Promise<Result> {
  const { screen } = session;
  if (!isEmbedded(session.flags.target)) {
    throw refusal('EmitNeedsEmbeddedTarget', 'A deployed stack takes events from its bus. Use: aws events put-events');
  }
  const document = await readEvent(file);
  const event = { id: randomUUID(), ...(awsDocumentOf(document.node) as object) };
  const target = await session.connect('change');
  await target.embedded?.resumeAll();
  const { rules = [] } = (await target.embedded?.emit(event)) ?? {};
  if (rules.length === 0) {
    throw document.refusal('NoRuleMatched', 'No rule of the stack matches this event, so nothing was started.');
  }

  // A warning is acted on by an execution, which runs only while a command does.
  if (rules.some((rule) => rule === 'node-events' || rule === 'capacity-events'))
    await target.embedded?.sleep(FIRST_POLL_SECONDS);
  const receipt = await target.api.getEvent(event.id).catch(unlessMissing);
  screen.print(wrap(`Delivered to ${rules.join(', ')}. ${receipt?.message ?? ''}`.trim(), screen.width));
  if (receipt?.outcome === 'refused') {
    const reasons = receipt.problems.length > 0 ? receipt.problems : [problem('EventRefused', '', receipt.message)];
    const place = { origins: new Map([['', document]]), imported: false };
    throw new Refusal(
      'invalid',
      reasons.map((reason) => locate(reason, place)),
    );
  }

  let result: Result = { exit: EXIT.done };
  if (receipt?.fleet) result = await followFleet(session, target, await target.api.getFleet(receipt.fleet), wait);
  else {
    // Only requests and vendings leave a receipt. Other events show in the groups that they woke.
    const statuses = receipt
      ? await statusesOf(target.api, receipt.groups)
      : (await target.api.allGroups()).filter(({ settled }) => !settled);
    if (statuses.length > 0) result = await followGroups(session, target, statuses, wait);
  }
  return { ...result, more: { ...result.more, rules, event: receipt } };
}
