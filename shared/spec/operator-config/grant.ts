import * as z from 'zod';

export const groupActions = [
  'read',
  'plan',
  'apply',
  'scale',
  'upgrade',
  'delete',
  'pause',
  'rollback',
  'replace-node',
  'reboot-node',
  'adopt',
  'release',
] as const;
export type GroupAction = (typeof groupActions)[number];

/** These reach every account, so only a grant without limits of place may hold them. */
export const installationActions = ['rebalance', 'freeze'] as const;
export type InstallationAction = (typeof installationActions)[number];

export const actions = [...groupActions, 'vend', ...installationActions] as const;
export type Action = (typeof actions)[number];

export const powers = [
  'user-data',
  'custom-image',
  'iam',
  'ssh',
  'network',
  'reservations',
  'addons',
  'kubeadm',
  'pool-priority',
  'force',
] as const;
export type Power = (typeof powers)[number];

const QUOTE_IT = 'An account id has 12 digits. Quote it, so that YAML keeps it as text.';
export const accountId = z.string(QUOTE_IT).regex(/^\d{12}$/, QUOTE_IT);
const accountPattern = z.string(QUOTE_IT).regex(/^(\d{12}|\*)$/, QUOTE_IT);
const placePattern = z.string(QUOTE_IT).regex(/^(\d{12}|\*|self)$/, `${QUOTE_IT} Or write "*" or self.`);
const unitId = z.string().regex(/^ou-[a-z0-9]{4,32}-[a-z0-9]{8,32}$/, 'Expected an id such as ou-a1b2-c3d4e5f6.');
const patterns = z.array(z.string().min(1)).min(1).default(['*']);

const principal = z
  .string()
  .regex(
    /^arn:aws[a-z-]*:iam::(\d{12}|\*):(root|(role|user)\/.+)$/,
    'Expected the ARN of an IAM role or user, such as arn:aws:iam::111122223333:role/team-*.',
  )
  .refine((arn) => !/:role\/.*\//.test(arn), "Leave out the role's path: the ARN of a session does not carry it.");

export const grantSchema = z
  .strictObject({
    name: z.string().min(1),
    principals: z.array(principal).default([]),
    eventSenders: z.array(accountPattern).default([]).describe('Accounts whose events this grant covers.'),
    actions: z.array(z.enum([...actions, '*'])).min(1),
    accounts: z.array(placePattern).min(1).describe("Ids, `*`, or `self` for the caller's own account."),
    organizationalUnits: z
      .array(unitId)
      .min(1)
      .optional()
      .describe('Narrows `accounts` to those in these units, or in units below them.'),
    regions: patterns,
    clusters: patterns,
    groups: patterns,
    instanceTypes: patterns,
    roles: patterns.describe('Bounds the power iam: names of roles and instance profiles.'),
    reservations: patterns.describe('Bounds the power reservations: ids, resource groups, and pool tags as key=value.'),
    tags: patterns.describe('The tags that a request may set, as key=value.'),
    blueprints: patterns.describe('Bounds the action vend: names of blueprints.'),
    maxNodes: z.int().min(0).optional().describe('The highest `size.max` of one group.'),
    maxHourlyCost: z
      .number()
      .min(0)
      .optional()
      .describe('Dollars an hour at list prices, for all the groups that the grant covers at their maximum sizes.'),
    maxPoolPriority: z.int().min(0).optional().describe('Bounds the power pool-priority.'),
    powers: z.array(z.enum([...powers, '*'])).default([]),
  })
  .superRefine((grant, context) => {
    if (grant.principals.length + grant.eventSenders.length === 0) {
      context.addIssue({ code: 'custom', path: ['principals'], message: 'A grant needs principals or eventSenders.' });
    }
    const callers = { principals: grant.principals, eventSenders: grant.eventSenders };
    for (const [field, list] of Object.entries(callers)) {
      const isFromAnywhere = list.some((caller) => caller === '*' || caller.includes('::*:'));
      if (!isFromAnywhere || grant.accounts.every((account) => account === 'self')) continue;
      const message = 'A wildcard for the account needs accounts: [self], or every account could act in the others.';
      context.addIssue({ code: 'custom', path: [field], message });
    }
    const wide = installationActions.find((action) => grant.actions.includes(action));
    if (wide && !isEverywhere(grant)) {
      const message = `${wide} reaches every group, so its grant cannot limit accounts, units, regions, clusters or groups.`;
      context.addIssue({ code: 'custom', path: ['actions'], message });
    }
  });
export type Grant = z.output<typeof grantSchema>;

type Places = Record<'accounts' | 'regions' | 'clusters' | 'groups', string[]> & { organizationalUnits?: string[] };

export const isEverywhere = ({ accounts, regions, clusters, groups, organizationalUnits }: Places): boolean =>
  !organizationalUnits && [accounts, regions, clusters, groups].every((list) => list.includes('*'));
