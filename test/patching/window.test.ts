import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextStart, windowAt } from '../../shared/patching/window.ts';
import { parseRequest } from '../../shared/spec/request/parse.ts';
import { DAYS } from '../../shared/spec/request/window.ts';
import { group } from '../support/group.ts';

const iso = (time) => new Date(time).toISOString().slice(0, 16);
const berlin = (start, days = ['Sun']) => ({ days, start, duration: 4 * 3600, timeZone: 'Europe/Berlin' });

test.each([
  ['in winter', berlin('02:00'), '2027-03-15T00:00', '2027-03-21T01:00'],
  ['in summer', berlin('02:00'), '2027-03-29T00:00', '2027-04-04T00:00'],
  ['an hour later where the clocks skip its start', berlin('02:30'), '2027-03-27T00:00', '2027-03-28T01:30'],
  ['on the day before, while it lasts', berlin('23:00', ['Sat']), '2027-03-21T01:59', '2027-03-20T22:00'],
  ['next week from its very end', berlin('23:00', ['Sat']), '2027-03-14T02:00', '2027-03-20T22:00'],
])('a window opens %s', (_, window, now, opens) => {
  const { opensAt, closesAt } = windowAt(window, Date.parse(`${now}Z`));
  expect([iso(opensAt), closesAt - opensAt]).toEqual([opens, 4 * 3_600_000]);
});

test('a window whose start the clocks show twice opens once', () => {
  const window = { ...berlin('02:30'), duration: 1800 };
  const first = windowAt(window, Date.parse('2027-10-30T00:00Z'));
  expect(iso(first.opensAt)).toBeOneOf(['2027-10-31T00:30', '2027-10-31T01:30']);
  expect(iso(windowAt(window, first.closesAt).opensAt)).toBe('2027-11-07T01:30');
});

test("the next window is the first at which the zone's clocks show its day and time", () => {
  const zones = ['America/Los_Angeles', 'Asia/Kathmandu', 'Australia/Lord_Howe', 'Pacific/Kiritimati', 'Etc/GMT+12'];
  const clocks = new Map(
    zones.map((timeZone) => [
      timeZone,
      new Intl.DateTimeFormat('en-GB', { timeZone, weekday: 'short', hour: '2-digit', minute: '2-digit' }),
    ]),
  );
  const window = fc.record({
    days: fc.subarray([...DAYS], { minLength: 1 }),
    start: fc.constantFrom('00:00', '03:15', '12:00', '23:45'),
    duration: fc.integer({ min: 2, max: 672 }).map((quarters) => quarters * 900),
    timeZone: fc.constantFrom(...zones),
  });
  const time = fc.integer({ min: 0, max: 35_040 }).map((quarters) => Date.UTC(2027, 0) + quarters * 900_000);
  fc.assert(
    fc.property(window, time, (one, now) => {
      const opens = (at) => {
        const [day, start] = clocks.get(one.timeZone).format(at).split(/,? /);
        return one.days.includes(day) && start === one.start;
      };
      let expected = now - one.duration * 1000 + 900_000;
      while (!opens(expected)) expected += 900_000;
      expect(iso(windowAt(one, now).opensAt)).toBe(iso(expected));
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('nothing starts in the last quarter of an hour, unless the next window follows at once', () => {
  const late = Date.parse('2027-03-21T04:50Z');
  expect(iso(nextStart(berlin('02:00'), late))).toBe('2027-03-28T01:00');
  expect(nextStart({ start: '05:00', duration: 86_400 }, late)).toBe(late);
});

test.each([
  [{ start: '2:00' }, 'InvalidTime update.window.start'],
  [{ start: '24:00' }, 'InvalidTime update.window.start'],
  [{ duration: 4 }, 'OutOfRange update.window.duration'],
  [{ duration: '8d' }, 'OutOfRange update.window.duration'],
  [{ timeZone: 'Berlin' }, 'InvalidTimeZone update.window.timeZone'],
  [{ timeZone: '+01:00' }, 'InvalidTimeZone update.window.timeZone'],
  [{ days: [] }, 'update.window.days'],
  [{ days: ['Saturday'] }, 'update.window.days[0]'],
])('%j is refused', (fields, expected) => {
  const window = { start: '02:00', duration: '4h', ...fields };
  const { problems } = parseRequest(group({ update: { window } }), '111122223333');
  expect(problems.map(({ code, path }) => `${code} ${path}`)).toEqual([expect.stringContaining(expected)]);
});
