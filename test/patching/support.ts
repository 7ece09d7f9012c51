import { scene } from '../lifecycle/support/scene.ts';
import { group } from '../support/yard.ts';

export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86_400;

/** A Friday. */
export const FRIDAY_EVENING = Date.parse('2027-02-05T22:00:00Z');
export const NIGHTLY = { start: '02:00', duration: '2h' };

export const patched = (fields = {}, update = {}) =>
  group({
    size: { min: 1, desired: 3, max: 20 },
    image: { autoUpgrade: { after: '1h' } },
    update: { window: NIGHTLY, ...update },
    ...fields,
  });

export async function evening(options = {}) {
  const set = await scene({ startsAt: FRIDAY_EVENING, keepsHistory: false, ...options });
  const { yard } = set;
  /** To a time of February 2027, such as `06T02:00`. Under `schedules: []` it sweeps only at these times, so days cost little. */
  async function to(time: string, sweeps = ['02:00', '02:05', '03:00', '12:00', '23:30']) {
    const end = Date.parse(`2027-02-${time}:00Z`);
    for (let day = 5; day <= Number(time.slice(0, 2)); day++) {
      for (const at of sweeps.map((clock) => Date.parse(`2027-02-0${day}T${clock}:00Z`))) {
        if (at <= Date.now() || at > end) continue;
        await yard.advance((at - Date.now()) / 1000);
        await yard.invoke('sweeper');
      }
    }
    await yard.advance(Math.max(0, end - Date.now()) / 1000);
  }
  return {
    ...set,
    to,
    publish: () => yard.aws.addWorld({ publishImages: true }),
    /** A release whose nodes never join, an hour from now. */
    async publishBad() {
      yard.aws.addWorld({ publishImages: { everySeconds: HOUR, bad: [1] } });
      await yard.advance(HOUR);
      yard.aws.addWorld({ publishImages: false });
    },
    /** The nodes of each release, by the day in its name. */
    releases(name?: string) {
      const counts = {};
      for (const { ImageId } of set.instances(name)) {
        const day = set.region().images[ImageId].release.slice(-8);
        counts[day] = (counts[day] ?? 0) + 1;
      }
      return counts;
    },
    codes: async (name = 'workers') => (await yard.status(name)).problems.map(({ code }) => code),
  };
}

export const [FIRST, SECOND, THIRD] = ['20261204', '20261211', '20261218'];
