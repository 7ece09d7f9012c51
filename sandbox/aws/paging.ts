import { AwsError } from './aws-error.ts';
import { type Context, conditionOf } from './context.ts';

export interface PageRequest {
  token: string | undefined;
  /** What the caller asked for, or the operation's default. Unset gives everything. */
  limit: number | undefined;
}

/** Resource Groups allows a token only the characters of base64. */
export function page<T>(context: Context, all: T[], { token, limit }: PageRequest): { items: T[]; next?: string } {
  if (token === undefined && conditionOf(context, 'emptyPages')) return { items: [], next: 'from0' };
  if (token !== undefined && !/^from\d+$/.test(token)) {
    throw new AwsError('InvalidNextToken', `The token '${token}' is not valid.`);
  }
  const start = Number(token?.slice('from'.length) ?? 0);
  const end = start + Math.min(limit ?? Infinity, conditionOf(context, 'pageSize') ?? Infinity);
  return { items: all.slice(start, end), next: end < all.length ? `from${end}` : undefined };
}
