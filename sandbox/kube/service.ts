import * as z from 'zod';
import type { Context } from '../aws/context.ts';
import type { Service } from '../aws/service.ts';
import { setting } from '../aws/world/facts.ts';
import { kindsIn } from './api/kinds.ts';
import { installRbac } from './api/rbac.ts';
import { installPlugins } from './controllers/daemons.ts';
import { replaceWorkloads } from './controllers/pods.ts';
import { settle } from './controllers/settle.ts';
import { openKube } from './open.ts';
import { installRelay } from './relay.ts';
import { type Settings, settingsSchema } from './settings.ts';
import { save } from './store.ts';

function describeCluster(context: Context, stated: Settings): void {
  const { cluster, objects = [], ...settings } = structuredClone(stated);
  const kube = settle(openKube(context, cluster));
  if (settings.relay) installRelay(context, cluster, settings.relay);
  if (settings.rbac) installRbac(kube, settings.rbac);
  if (settings.devicePlugins) installPlugins(kube, settings.devicePlugins);
  if (settings.workloads) replaceWorkloads(kube, kube.state.settings.workloads ?? [], settings.workloads);
  Object.assign(kube.state.settings, settings);

  for (const object of objects) {
    const isNamespaced = kindsIn(kube, object.apiVersion).find(({ kind }) => kind === object.kind)?.namespaced;
    const metadata = {
      ...(isNamespaced && { namespace: 'default' }),
      ...object.metadata,
      managedFields: [{ manager: 'kubectl', time: new Date(context.now).toISOString() }],
    };
    save(kube, { spec: {}, ...object, metadata });
  }
  settle(kube);
}

/** The inside of clusters has no AWS operations, only a key in the world. */
export const kubernetes: Service = {
  name: 'eks',
  protocol: 'restJson',
  operations: [],
  world: {
    Kubernetes: setting(z.array(settingsSchema), (context, clusters) => {
      for (const cluster of clusters) describeCluster(context, cluster);
    }),
  },
};
