/** AWS's own month, by which it turns monthly prices into hourly ones. */
export const HOURS_IN_MONTH = 730;

/** To the cent, and below a dollar to a tenth of one. An amount that is not nothing never reads as zero. */
export function dollars(amount: number | null | undefined): string {
  if (amount === null || amount === undefined) return 'unknown';
  if (amount > 0 && amount < 0.0005) return '<$0.001';
  const [whole = '', cents] = amount.toFixed(amount > 0 && amount < 1 ? 3 : 2).split('.');
  return `$${whole.replace(/\B(?=(\d{3})+$)/g, ',')}.${cents}`;
}

/** Arithmetic carries an unknown price as NaN, which spoils every sum that it enters. Answers carry it as null. */
export const stated = (amount: number): number | null => (Number.isNaN(amount) ? null : Math.round(amount * 1e6) / 1e6);

/** The sum of the amounts that are known, so that one unknown does not hide the rest. It is unknown sooner than zero. */
export function knownSum(amounts: (number | null | undefined)[]): number | null {
  const total = amounts.reduce<number>((sum, amount) => sum + (amount ?? 0), 0);
  return total === 0 && amounts.includes(null) ? null : stated(total);
}
