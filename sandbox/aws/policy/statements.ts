type OneOrMore<T> = T | T[];
type Value = string | number | boolean;

export interface Statement {
  Sid?: string;
  Effect: 'Allow' | 'Deny';
  Action?: OneOrMore<string>;
  NotAction?: OneOrMore<string>;
  /** Unset in a trust policy. */
  Resource?: OneOrMore<string>;
  Principal?: { AWS?: OneOrMore<string> };
  Condition?: Record<string, Record<string, OneOrMore<Value>>>;
}

/** One of the questions that AWS asks IAM before it serves a call. */
export interface Demand {
  action: string;
  resource: string;
  /** Condition keys and their values. */
  keys?: Record<string, OneOrMore<string> | undefined>;
}

const patterns = new Map<string, RegExp>();

function isLike(value: string, pattern: string): boolean {
  // Few patterns come past this, and to compile the others takes longer than all the matching.
  if (!value.startsWith(pattern.split(/[*?]/, 1)[0] ?? '')) return false;
  if (!patterns.has(pattern)) {
    const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, '\\$&');
    patterns.set(pattern, new RegExp(`^${escaped.replaceAll('*', '.*').replaceAll('?', '.')}$`, 's'));
  }
  return (patterns.get(pattern) as RegExp).test(value);
}

const COMPARISONS: Record<string, (value: string, wanted: string) => boolean> = {
  StringEquals: (value, wanted) => value === wanted,
  StringLike: isLike,
  ArnEquals: isLike,
  ArnLike: isLike,
};

function holds(operator: string, values: string[], wanted: string[]): boolean {
  if (operator === 'Null') return wanted.includes(`${values.length === 0}`);
  const [, quantifier, family = '', not, test = '', ifExists] =
    operator.match(/^(?:(ForAllValues|ForAnyValue):)?(String|Arn)(Not)?(Equals|Like)(IfExists)?$/) ?? [];
  const compare = COMPARISONS[family + test];
  if (!compare) throw new Error(`The sandbox does not know the condition operator ${operator}.`);

  const passes = (value: string): boolean => wanted.some((pattern) => compare(value, pattern)) !== Boolean(not);
  if (quantifier === 'ForAllValues') return values.every(passes);
  if (values.length === 0) return Boolean(ifExists || (not && !quantifier));
  return values.some(passes);
}

export function listOf<T>(values: OneOrMore<T> | undefined): T[] {
  if (Array.isArray(values)) return values;
  return values === undefined ? [] : [values];
}

const names = ({ Action, NotAction }: Statement, action: string): boolean =>
  listOf(NotAction ?? Action).some((pattern) => isLike(action, pattern)) !== Boolean(NotAction);

const byAction = new WeakMap<Statement[], Record<string, Statement[]>>();

function statementsOn(statements: Statement[], action: string): Statement[] {
  const index = byAction.get(statements) ?? {};
  byAction.set(statements, index);
  index[action] ??= statements.filter((statement) => names(statement, action));
  return index[action];
}

function applies({ Resource = '*', Condition = {} }: Statement, { resource, keys = {} }: Demand): boolean {
  if (!listOf(Resource).some((pattern) => isLike(resource, pattern))) return false;
  return Object.entries(Condition).every(([operator, wanted]) =>
    Object.entries(wanted).every(([key, values]) => holds(operator, listOf(keys[key]), listOf(values).map(String))),
  );
}

/** The statements that allow a demand: none when one denies it. */
export function allowing(statements: Statement[], demand: Demand): Statement[] {
  const matching = statementsOn(statements, demand.action).filter((statement) => applies(statement, demand));
  return matching.some(({ Effect }) => Effect === 'Deny') ? [] : matching;
}
