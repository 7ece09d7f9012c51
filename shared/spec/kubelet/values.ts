import * as z from 'zod';
import { formatted, reporting, scalarText } from '../request/values.ts';

export const INVALID = 'InvalidSetting';

/** A number or a boolean where text is wanted becomes text, since Go's and Rust's decoders would refuse it. */
export const text = scalarText(z.string());

export const textLike = (pattern: RegExp, expected: string): z.ZodType<string> =>
  scalarText(formatted(INVALID, pattern, expected));

const INT32 = 2 ** 31 - 1;

export const whole = (least = 0, most = INT32): z.ZodType<number> =>
  z
    .int()
    .refine(
      (value) => value >= least && value <= most,
      reporting(INVALID, most < INT32 ? `is not from ${least} to ${most}.` : `is below ${least}, or too large.`),
    );

export const oneOf = (...choices: string[]): z.ZodType<string> => z.enum(choices);

/** A map whose keys are fixed, and which may hold no others. */
export const mapOf = (keys: string[], value: z.ZodType): z.ZodType =>
  z.record(
    z.string().refine((key) => keys.includes(key), reporting(INVALID, `has a key other than ${keys.join(', ')}.`)),
    value,
  );

const NUMBER = String.raw`(?:\d+(?:\.\d*)?|\.\d+)`;
const QUANTITY = String.raw`(${NUMBER}(?:[eE][-+]?\d+)?)([KMGTPE]i|[numkMGTPE])?`;

export const quantity = textLike(new RegExp(`^${QUANTITY}$`), 'a Kubernetes quantity, such as 250m, 2 or 1Gi');

export const threshold = textLike(
  new RegExp(String.raw`^(${QUANTITY}|(100|\d{1,2}(\.\d+)?)%)$`),
  'a quantity such as 200Mi, or a percentage such as 10%',
);

/** In cores or bytes. A percentage is taken of `total`, and what is unset is 0. */
export function amountOf(value: unknown, total = 0): number {
  if (`${value}`.endsWith('%')) return (Number.parseFloat(`${value}`) / 100) * total;
  const [, digits = 0, unit = ''] = new RegExp(`^${QUANTITY}$`).exec(`${value}`) ?? [];
  if (unit.endsWith('i')) return Number(digits) * 1024 ** ' KMGTPE'.indexOf(unit.charAt(0));
  return Number(digits) * 1000 ** ('num kMGTPE'.indexOf(unit || ' ') - 3);
}

const SECONDS_PER_UNIT: Record<string, number> = { ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600 };
const SPAN = `(${NUMBER})(ns|us|ms|s|m|h)`;

export const duration = textLike(new RegExp(`^(0|(${SPAN})+)$`), 'a duration with a unit, such as 30s, 5m or 48h');

export const secondsOf = (value: unknown): number =>
  [...`${value}`.matchAll(new RegExp(SPAN, 'g'))].reduce(
    (sum, [, amount, unit = 's']) => sum + Number(amount) * (SECONDS_PER_UNIT[unit] ?? 1),
    0,
  );

export const durationThat = (holds: (seconds: number) => boolean, expected: string): z.ZodType<string> =>
  duration.refine((value) => holds(secondsOf(value)), reporting(INVALID, `is not ${expected}.`));

export const cpuSet = textLike(/^(\d+(-\d+)?(,\d+(-\d+)?)*)?$/, 'a list of CPUs, such as 0-1,8').refine(
  (value) => [...value.matchAll(/(\d+)-(\d+)/g)].every(([, first, last]) => Number(first) <= Number(last)),
  reporting(INVALID, 'has a range that runs backwards.'),
);

const address = z.union([z.ipv4(), z.ipv6()]);

export const ipAddress = z
  .string()
  .refine((value) => address.safeParse(value).success, reporting(INVALID, 'is not an IP address.'));
