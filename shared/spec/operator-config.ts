import * as z from 'zod';
import { addonsSchema } from './addons.ts';
import { blueprintSchema } from './operator-config/blueprint.ts';
import { accountId, grantSchema } from './operator-config/grant.ts';
import { rebalanceConfigSchema } from './rebalance.ts';
import { seconds } from './request/values.ts';

const limitsSchema = z.strictObject({
  concurrency: z.int().min(1).default(10).describe('Groups that one fleet changes at once in an account and region.'),
  runsInFlight: z
    .union([z.int().min(1).max(500), z.literal('unlimited')])
    .default(25)
    .describe('Groups that the whole installation works on at once. Further requests queue.'),
  driftChecksPerHour: z
    .union([z.int().min(1), z.literal('unlimited')])
    .default(40)
    .describe('Groups that the sweeper compares with their plans in an hour, at about ten calls each.'),
  vendingWait: seconds.prefault('24h').describe('How long a new account may take to gain its role and cluster.'),
});

/** The shape alone. `parseOperatorConfig` also checks what the blueprints would build. */
export const operatorConfigSchema = z.strictObject({
  managementAccount: accountId.optional().describe('Where the organizational units of grants are looked up.'),
  grants: z.array(grantSchema).default([]),
  blueprints: z.array(blueprintSchema).default([]),
  limits: limitsSchema.prefault({}),
  addons: addonsSchema.prefault({}),
  rebalance: rebalanceConfigSchema.prefault({}),
});
export type OperatorConfig = z.output<typeof operatorConfigSchema>;
