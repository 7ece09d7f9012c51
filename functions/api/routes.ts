import { adoptRoute } from './adoption.ts';
import { costRoute } from './cost.ts';
import { fleetRoutes } from './fleets.ts';
import { groupChangeRoutes } from './group-changes.ts';
import { groupReadRoutes } from './group-reads.ts';
import { installationRoutes } from './installation.ts';
import { planRoute } from './plans.ts';
import type { Route } from './route.ts';

export const routes: Route[] = [
  ...groupReadRoutes,
  ...groupChangeRoutes,
  planRoute,
  costRoute,
  adoptRoute,
  ...fleetRoutes,
  ...installationRoutes,
];
