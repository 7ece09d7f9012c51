import { authorizePlace } from '../../shared/access/authorize.ts';
import { costReport } from '../../shared/cost/report.ts';
import { costQuerySchema, costReportSchema } from '../../shared/spec/api-cost.ts';
import { type Route, route } from './route.ts';

export const costRoute: Route = route({
  operation: 'getCost',
  summary: 'Sum what the groups that the caller may read, and idle reservations, cost an hour',
  method: 'GET',
  path: '/cost',
  query: costQuerySchema,
  answer: costReportSchema,
  async handle({ host, caller, query }) {
    authorizePlace(host, caller, 'read', {});
    return { body: await costReport(host, caller, query) };
  },
});
