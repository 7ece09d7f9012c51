import { adoptCluster } from '../../shared/adoption/adopt-cluster.ts';
import { adoptionPageSchema, adoptRequestSchema } from '../../shared/spec/api-adoption.ts';
import { type Route, route } from './route.ts';

export const adoptRoute: Route = route({
  operation: 'adoptGroups',
  summary: "Describe a cluster's running groups, and take them over",
  method: 'POST',
  path: '/adoptions',
  body: adoptRequestSchema,
  answer: adoptionPageSchema,
  handle: async ({ host, caller, correlationId, body }) => ({
    body: await adoptCluster(host, body, { caller, correlationId, dryRun: body.dryRun }),
  }),
});
