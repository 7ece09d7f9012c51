import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { START, task, toyEngine } from './toy-engine.ts';

test('no time passes while a task does real I/O', async () => {
  const validate = async () => {
    for (let read = 0; read < 20; read++) await readFile(new URL(import.meta.url));
    return Date.now();
  };
  const { clock, start } = toyEngine({ Work: task({ End: true }) }, { validate });

  const run = await start();
  await clock.sleep(3600);

  expect(run).toMatchObject({ status: 'SUCCEEDED', output: `${START}` });
});

test("a task's own pause, such as the SDK's back-off, takes virtual time", async () => {
  const validate = async () => {
    await new Promise((resolve) => setTimeout(resolve, 20_000));
    return new Date().toISOString();
  };
  const { clock, start } = toyEngine({ Work: task({ End: true }) }, { validate });

  const run = await start();
  await clock.sleep(20);

  expect(JSON.parse(run.output)).toBe('2030-01-01T00:00:20.000Z');
});

test("the caller's own timers stay real, and the clock stands still while nobody waits on it", async () => {
  const { start } = toyEngine({ Pause: { Type: 'Wait', Seconds: 1, End: true } });
  const run = await start();

  await new Promise((resolve) => setTimeout(resolve, 5));

  expect([Date.now(), run.status]).toEqual([START, 'RUNNING']);
});

test('sleepers wake in order, each at its own time', async () => {
  const { clock } = toyEngine({ Done: { Type: 'Succeed' } });
  const wakeAfter = (seconds: number) => clock.sleep(seconds).then(() => (Date.now() - START) / 1000);

  expect(await Promise.all([30, 10, 20].map(wakeAfter))).toEqual([30, 10, 20]);
});

test('the real date comes back when the engine stops', () => {
  const { engine } = toyEngine({ Done: { Type: 'Succeed' } });

  engine.stop();

  expect(Math.abs(Date.now() - performance.timeOrigin - performance.now())).toBeLessThan(60_000);
});

test('a task that waits on what an earlier one left running does not stop the clock', async () => {
  let shared: Promise<unknown>;
  const validate = async () => {
    if (shared) await shared;
    else shared = new Promise((resolve) => setTimeout(resolve, 5000));
    return Date.now();
  };
  const { clock, start } = toyEngine({ First: task({ Next: 'Second' }), Second: task({ End: true }) }, { validate });

  const run = await start();
  await clock.sleep(10);

  expect(run).toMatchObject({ status: 'SUCCEEDED', output: `${START + 5000}` });
});
