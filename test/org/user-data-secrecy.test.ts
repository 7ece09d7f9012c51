import { expect, test } from 'vitest';
import { createYard, group } from '../support/yard.ts';
import { ADMIN_GRANT, finished, HUB, http, refusalOf, sample, WORKERS } from './support/fixtures.ts';

const MARKER = 'marker-5d41402abc4b2a76';
const withScript = (more: Record<string, unknown> = {}, script = 'echo') =>
  group({ userData: { before: [`${script} ${MARKER}`] }, ...more });

/** The text itself, and its base64 at each of the three alignments. */
const FORMS = [MARKER, ...[0, 1, 2].map((skip) => Buffer.from(MARKER.slice(skip)).toString('base64').slice(0, 24))];
const holdsMarker = (value: unknown) => FORMS.some((form) => JSON.stringify(value).includes(form));

test('user data reaches the launch template, and no log, history, event, status, plan or refusal', async () => {
  const blueprints = [{ name: 'any', match: { accountNames: ['*'] }, groups: [withScript({ name: 'vended' })] }];
  const grants = [{ ...ADMIN_GRANT, eventSenders: [HUB] }];
  const yard = await createYard({ config: { grants, blueprints } });
  const event = (id: string, request: object, account = HUB) => ({
    ...sample('node-group-requested'),
    id,
    account,
    detail: { request },
  });
  const ofRandomBytes = (bytes: number) =>
    withScript({ name: 'oversized' }, `echo ${crypto.getRandomValues(new Uint8Array(bytes)).join('')}`);
  const [oversized, unstorable] = [ofRandomBytes(24_000), ofRandomBytes(40_000)];

  const answers: unknown[] = [
    await yard.submit(withScript()),
    await finished(yard, yard.api.applyFleet([withScript({ name: 'own', type: 'self-managed' }), oversized])),
    await refusalOf(yard.submit(unstorable)),
    await yard.plan(withScript({}, 'printf')),
    await yard.apply(withScript({}, 'printf'), { consent: true }),
    await refusalOf(yard.submit(group({ userData: { before: MARKER, nodeConfig: [MARKER] } }))),
    await http(yard, `PUT /groups/${WORKERS}`, { body: `{"userData": ${MARKER}}` }),
  ];
  await yard.emit(sample('account-vended'));
  await yard.emit(event('good', withScript({ name: 'by-event' })));
  await yard.emit(event('bad', withScript({ efa: 'yes' })));
  await yard.emit(event('denied', withScript(), '999988887777'));
  await yard.settle();
  yard.aws.addWorld({ launchFailure: 'No instance can be launched.' });
  answers.push(await yard.apply(withScript({ name: 'failing', type: 'self-managed' })), await yard.delete('own'));
  for (const { id } of await yard.api.allGroups())
    answers.push(await yard.api.getGroup(id), await yard.api.timeline(id));
  for (const id of ['good', 'bad', 'denied']) answers.push(await yard.api.getEvent(id));

  expect(holdsMarker(yard.aws.contextOf().region.launchTemplates)).toBe(true);
  expect(holdsMarker(await yard.plan(withScript({ name: 'shown' }), { showUserData: true }))).toBe(true);
  const { logs, executions, events, metrics } = yard;
  const places = Object.entries({ logs, executions, events, metrics, answers });
  expect(places.filter(([, place]) => place.length === 0 || holdsMarker(place)).map(([name]) => name)).toEqual([]);
});
