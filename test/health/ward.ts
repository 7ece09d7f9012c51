import { scene } from '../lifecycle/support/scene.ts';
import { group } from '../support/yard.ts';

export const MINUTE = 60;

/** A group that serves, with a pod on each node, and the means to have things befall it. */
export async function ward(fields = {}, options = {}, pod = {}) {
  const seen = await scene(options);
  const { yard, cluster, instanceIds, instances } = seen;
  const request = group({ type: 'self-managed', size: { min: 0, desired: 3, max: 9 }, ...fields });
  await yard.apply(request);
  const old = instanceIds();
  for (const on of old) cluster.addPod({ name: `pod-${on}`, on, ...pod });
  await yard.advance(1);
  const calls = [];
  yard.aws.intercept((call, proceed) => {
    if (yard.invocation) calls.push({ ...call, at: Date.now() });
    return proceed();
  });

  return {
    ...seen,
    request,
    old,
    calls,
    callsTo: (operation) => calls.filter((call) => call.operation === operation),
    /** Gives the instances that it has hit. */
    befall(kind, more = {}) {
      const before = instances().filter(({ isStruck }) => isStruck);
      yard.aws.addWorld({ incidents: [{ group: 'workers', kind, ...more }] });
      const struck = Object.values(seen.region().instances).filter((one) => one.isStruck && !before.includes(one));
      return struck.filter(({ terminatedAt }) => terminatedAt === undefined).map(({ InstanceId }) => InstanceId);
    },
    cordoned: () => cluster.nodes().flatMap(({ cordoned, instanceId }) => (cordoned ? instanceId : [])),
    healers: () =>
      yard.executions.filter(({ stateMachine, status }) => stateMachine === 'heal' && status === 'RUNNING'),
  };
}
