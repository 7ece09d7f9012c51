import * as z from 'zod';
import { type Context, conditionOf, extension } from '../context.ts';
import { setting } from '../world/facts.ts';

export const FIRST_BUILD = Date.UTC(2026, 11, 4);
const DAY = 86_400_000;

/** One release of all stock images. */
export interface Release {
  /** The day in its images' names. No two releases share one. */
  day: number;
  createdAt: number;
  /** Its instances run, and never join. */
  isBad?: boolean;
}

const scheduleSchema = z.strictObject({
  everySeconds: z.number().min(3600),
  /** Of the releases to come, counted from 1. */
  bad: z.array(z.int().positive()).default([]),
});

interface Publisher {
  releases: Release[];
  schedule?: z.output<typeof scheduleSchema> & { since: number; made: number };
}

const weeksAfter = (time: number, weeks: number): number => time + weeks * 7 * DAY;

/** Makes what has come due. A saved sandbox may know only how many releases it has had. */
function publisherIn({ cloud, now }: Context): Publisher {
  const publisher = extension<Publisher>(cloud, 'publisher', () => ({
    releases: Array.from({ length: cloud.imageGeneration + 1 }, (_, index) => ({
      day: weeksAfter(FIRST_BUILD, index),
      createdAt: Math.min(weeksAfter(FIRST_BUILD, index), now),
    })),
  }));
  const { releases, schedule } = publisher;
  while (schedule && schedule.since + (schedule.made + 1) * schedule.everySeconds * 1000 <= now) {
    const createdAt = schedule.since + ++schedule.made * schedule.everySeconds * 1000;
    const day = Math.max(createdAt, (releases.at(-1)?.day ?? 0) + DAY);
    releases.push({ day, createdAt, isBad: schedule.bad.includes(schedule.made) });
  }
  return publisher;
}

/** Oldest first. */
export const releasesIn = (context: Context): Release[] => publisherIn(context).releases;

export const publishImages = setting(z.union([z.boolean(), scheduleSchema]), (context, value) => {
  const publisher = publisherIn(context);
  const { releases } = publisher;
  if (value === true) releases.push({ day: weeksAfter(releases.at(-1)?.day ?? 0, 1), createdAt: context.now });
  else publisher.schedule = value ? { ...value, since: context.now, made: 0 } : undefined;
});

export const isBadImage = (context: Context, id: string): boolean =>
  Boolean(conditionOf(context, 'badImages')?.includes(id) || context.region.images[id]?.isBad);
