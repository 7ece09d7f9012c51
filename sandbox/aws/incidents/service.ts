import * as z from 'zod';
import { type Context, digest } from '../context.ts';
import type { Service } from '../service.ts';
import { setting } from '../world/facts.ts';
import { armIncidents, findGroup, type Incident, incidentSchema, pendingIncidents } from './pending.ts';
import { aftermath, strike } from './strikes.ts';

/** A world that is given to several commands does not repeat an incident that is still to come. */
function addIncidents(context: Context, incidents: Incident[]): void {
  const pending = pendingIncidents(context);
  const counts = new Map<string, number>();
  for (const incident of incidents) {
    const content = digest(JSON.stringify(incident), 12);
    counts.set(content, (counts.get(content) ?? 0) + 1);
    pending[`${content} ${counts.get(content)}`] ??= { incident };
  }
  armIncidents(context);
}

/** It hits nodes that nothing is wrong with. If there are none, it waits for the next to join. */
function happen(moment: Context, key: string): void {
  const pending = pendingIncidents(moment);
  const { incident } = pending[key] ?? {};
  if (!incident) return;
  const { context = moment, members = [] } = findGroup(moment, incident.group) ?? {};
  const victims = members
    .filter(({ instance }) => instance.node && !instance.isStruck)
    .map(({ instance }) => ({ instance, lot: digest(`${key} ${instance.InstanceId}`, 8) }))
    .sort((a, b) => a.lot.localeCompare(b.lot))
    .slice(0, incident.nodes);
  if (victims.length > 0) delete pending[key];
  else pending[key] = { incident };
  for (const { instance } of victims) strike(context, instance, incident);
}

export const incidents: Service = {
  name: 'ec2',
  protocol: 'ec2Query',
  operations: [],
  events: { 'incident-strikes': happen, ...aftermath },
  world: { incidents: setting(z.array(incidentSchema), addIncidents) },
};
