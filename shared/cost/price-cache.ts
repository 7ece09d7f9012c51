import { once } from 'node:events';
import { cached } from '../aws/cache.ts';
import type { Aws } from '../aws/clients.ts';
import { type Rates, readRates, type Terms } from '../aws/prices.ts';
import { getItem, putItem } from '../store/items.ts';

/** Something that has a price: an instance type or a volume type, on some terms. */
export interface Product {
  type: string;
  terms: Terms;
}

/** The rates, or why there are none. */
export type Quote = Rates | string;

export interface StoredPrice {
  key: string;
  at: number;
  /** Unset where AWS lists no price. */
  rates?: Rates;
}

export const PRICE_PARTITION = 'price';

/** In milliseconds. A plan or a status does without a price sooner than wait for it. */
const PATIENCE = { brief: 3000, full: 10_000 };
export type Patience = keyof typeof PATIENCE;

const HOUR = 3_600_000;
/** An older price still serves while AWS gives no newer one. */
const KEPT_DAYS = 30;
/** A failure is remembered too, so that a thousand groups do not each meet it. */
const REMEMBERED_SECONDS = 60;

/** A filter's value holds 1,024 characters. */
const TYPES_PER_CALL = 40;

export const NOT_LISTED = 'AWS lists none.';
const TOO_SLOW = 'AWS did not answer in time.';

export const keyOf = ({ type, terms }: Product): string => [...Object.values(terms), type].join('#');

const isFresh = ({ at, rates }: StoredPrice, { kind }: Terms): boolean =>
  Date.now() < at + (rates && kind !== 'spot' ? 24 * HOUR : HOUR);

function reasonOf({ name, message }: Error, { kind }: Terms): string {
  if (kind === 'spot' && name === 'UnauthorizedOperation')
    return 'The member role lacks ec2:DescribeSpotPriceHistory: update deploy/member-account.yml in that account.';
  return name === 'AbortError' ? TOO_SLOW : `${name}: ${message}`;
}

/** By type, from the table, and in one call to AWS for all that the table lacks. It never throws. */
async function quotesFor(aws: Aws, terms: Terms, types: string[], signal: AbortSignal): Promise<Map<string, Quote>> {
  const itemOf = (type: string) => ({ pk: PRICE_PARTITION, sk: `${aws.region}#${keyOf({ type, terms })}` });
  const quotes = new Map<string, Quote>();

  async function isStored(type: string): Promise<boolean> {
    const stored = await getItem<StoredPrice>(aws.host, itemOf(type));
    if (stored) quotes.set(type, stored.rates ?? NOT_LISTED);
    return stored !== undefined && isFresh(stored, terms);
  }
  async function read(): Promise<string> {
    const held = await Promise.all(types.map(isStored));
    const due = types.filter((_, index) => !held[index]);
    const found = due.length > 0 ? await readRates(aws, terms, due, signal) : new Map<string, Rates>();
    const store = (type: string) => {
      const price: StoredPrice = { key: itemOf(type).sk, at: Date.now(), rates: found.get(type) };
      quotes.set(type, price.rates ?? NOT_LISTED);
      return putItem(aws.host, itemOf(type), price, { expiresInDays: KEPT_DAYS });
    };
    await Promise.all(due.map(store));
    return NOT_LISTED;
  }

  const timedOut = signal.aborted ? TOO_SLOW : once(signal, 'abort').then(() => TOO_SLOW);
  const reason = await Promise.race([read().catch((error) => reasonOf(error, terms)), timedOut]);
  return new Map(types.map((type) => [type, quotes.get(type) ?? reason]));
}

interface Batch {
  types: string[];
  quotes: Promise<Map<string, Quote>>;
  hasLeft: boolean;
}

/** The Pricing API takes few calls a second. So a type joins those that wait for the last call on its terms to end. */
async function ask(aws: Aws, { type, terms }: Product, patience: Patience): Promise<Quote> {
  if (aws.host.settings.partition !== 'aws') return 'AWS has no API for prices in dollars in this partition.';
  const name = `price batch ${aws.region} ${keyOf({ type: '', terms })} ${patience}`;
  const line = cached<{ last?: Batch }>(aws.host, name, Infinity, () => ({}));
  const { last } = line;
  if (!last || last.hasLeft || last.types.length === TYPES_PER_CALL) {
    const signal = AbortSignal.timeout(PATIENCE[patience]);
    const send = () => {
      batch.hasLeft = true;
      return quotesFor(aws, terms, batch.types, signal);
    };
    const batch: Batch = { types: [], quotes: Promise.resolve(last?.quotes).then(send), hasLeft: false };
    line.last = batch;
  }
  const { types, quotes } = line.last as Batch;
  types.push(type);
  return (await quotes).get(type) ?? NOT_LISTED;
}

/** By `keyOf`, for the region of `aws`. Each price is asked for once, however many groups want it at a time. */
export async function quotesOf(aws: Aws, products: Product[], patience: Patience): Promise<Map<string, Quote>> {
  const quote = async (product: Product): Promise<[string, Quote]> => {
    const key = keyOf(product);
    const name = `price ${aws.region} ${key} ${patience}`;
    return [key, await cached(aws.host, name, REMEMBERED_SECONDS, () => ask(aws, product, patience))];
  };
  return new Map(await Promise.all(products.map(quote)));
}
