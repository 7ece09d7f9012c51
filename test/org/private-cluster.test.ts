import { describe, expect, test } from 'vitest';
import { connect } from '../../shared/aws/clients.ts';
import { keepRelayAwake, openCluster } from '../../shared/kube/cluster.ts';
import { cordon, listNodes } from '../../shared/kube/nodes.ts';
import type { DoctorReport } from '../../shared/spec/api.ts';
import { controlCluster } from '../kube/support/cluster-control.ts';
import { createYard, group, type Yard } from '../support/yard.ts';

const PLACE = { account: '111122223333', region: 'us-east-1' };
const privateCluster = (relay?: string) => ({ Kubernetes: [{ cluster: 'ml', reachable: false, relay }] });
const found = ({ checks }: DoctorReport, name: string) => checks.find(({ check }) => check === name);

function accessTo(yard: Yard) {
  const { name, endpoint, certificateAuthority } = yard.aws.contextOf().region.clusters.ml;
  return { name, endpoint, certificateAuthority: certificateAuthority.data, auth: 'eks' } as const;
}

describe('a cluster that only its relay reaches', () => {
  test('has a group created, rolled and deleted, with every pod evicted', async () => {
    const yard = await createYard({ world: privateCluster('active'), memberParameters: { ParameterPrefix: 'ours/' } });
    const cluster = controlCluster(yard.aws);
    const request = group({ type: 'self-managed' });

    expect(await yard.apply(request)).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
    cluster.addPod({ name: 'first', on: cluster.nodes()[0].name });
    expect((await yard.apply({ ...request, instanceTypes: ['m7i.large'] })).state).toBe('Ready');
    cluster.addPod({ name: 'second', on: cluster.nodes().find(({ cordoned }) => !cordoned).name });
    expect((await yard.delete('workers')).state).toBe('Deleted');

    expect([cluster.evicted().length, cluster.killed()]).toEqual([2, []]);
    expect(JSON.stringify(yard.logs)).not.toContain('k8s-aws-v1');
  });

  test('is waited for while its relay is inactive', async () => {
    const yard = await createYard({ world: privateCluster('active') });
    const cluster = controlCluster(yard.aws);
    await yard.apply(group({ type: 'self-managed' }));
    cluster.addPod({ name: 'job', on: cluster.nodes()[0].name });
    cluster.set({ relay: 'inactive' });

    expect((await yard.delete('workers')).state).toBe('Deleted');

    expect([cluster.evicted().length, cluster.killed()]).toEqual([1, []]);
  });

  test.each([
    ['active', 1],
    [undefined, 0],
  ])("is kept awake with the sweeper's rights: with the relay %s, by %i calls", async (relay, calls) => {
    const yard = await createYard({ world: privateCluster(relay) });
    await yard.api.doctor({ cluster: 'ml' });
    const invoked: object[] = [];
    yard.aws.intercept(async (call, proceed) => {
      const answer = await proceed();
      if (call.operation === 'Invoke') invoked.push(answer);
      return answer;
    });

    await keepRelayAwake(connect(yard.engine.hostFor('sweeper'), PLACE, 'read'), accessTo(yard));

    expect(invoked).toHaveLength(calls);
  });

  test('has its relay asked once a day by the sweeper, although no group has a node', async () => {
    const yard = await createYard({ world: privateCluster('active'), schedules: [] });
    await yard.apply(group({ type: 'self-managed', size: { min: 0, max: 2 } }));
    let calls = 0;
    yard.aws.intercept((call, proceed) => {
      if (call.operation === 'Invoke' && Buffer.from(call.input.Payload).includes('/version')) calls++;
      return proceed();
    });

    const counts = [];
    for (const hours of [0, 2, 23]) {
      await yard.advance(hours * 3600);
      await yard.invoke('sweeper');
      counts.push(calls);
    }

    expect(counts).toEqual([1, 1, 2]);
  });
});

describe('doctor', () => {
  test('says when a relay is needed, and with what parameters', async () => {
    const yard = await createYard({ world: privateCluster() });

    expect(found(await yard.api.doctor({ cluster: 'ml' }), 'reachability')).toMatchObject({
      result: 'failed',
      nextAction: expect.stringMatching(/RelayEndpoint=https:\S+ RelaySubnetIds=subnet-\S+ RelaySecurityGroupIds=sg-/),
    });
  });

  test('names the stack to update when the member role may not call the relay', async () => {
    const faults = [{ operation: 'lambda:Invoke', error: 'AccessDeniedException', status: 403 }];
    const yard = await createYard({ world: { ...privateCluster('active'), faults } });

    expect(found(await yard.api.doctor({ cluster: 'ml' }), 'reachability')?.nextAction).toMatch(/member-account\.yml/);
    controlCluster(yard.aws).set({ reachable: true });
    expect((await yard.api.doctor({ cluster: 'ml' })).healthy).toBe(true);
  });
});

test('a cluster without a relay is reached while Parameter Store fails', async () => {
  const yard = await createYard({
    world: { faults: [{ operation: 'ssm:GetParameter', error: 'ThrottlingException' }] },
  });

  expect(found(await yard.api.doctor({ cluster: 'ml' }), 'rbac')?.result).toBe('ok');
});

describe('the reading session', () => {
  test('sees nodes, but can neither patch one nor evict a pod', async () => {
    const yard = await createYard();
    await yard.apply(group());
    const [{ name }] = controlCluster(yard.aws).nodes();
    controlCluster(yard.aws).addPod({ name: 'job', on: name });
    const cluster = openCluster(connect(yard.engine.hostFor('api'), PLACE, 'read'), accessTo(yard));
    const eviction = { method: 'POST', path: '/api/v1/namespaces/default/pods/job/eviction', body: {} } as const;

    expect(await listNodes(cluster)).toHaveLength(2);
    await expect(cordon(cluster, name)).rejects.toMatchObject({ code: 'ClusterAccessDenied' });
    await expect(cluster.send(eviction)).rejects.toMatchObject({ code: 'ClusterAccessDenied' });
    expect(found(await yard.api.doctor({ cluster: 'ml' }), 'rbac-reading')?.result).toBe('ok');
  });

  test('is reported by doctor in a cluster whose entry has the group nodeyard, which goes on working', async () => {
    const principalArn = `arn:aws:iam::${PLACE.account}:role/nodeyard-member`;
    const AccessEntries = [{ clusterName: 'ml', principalArn, kubernetesGroups: ['nodeyard'] }];
    const yard = await createYard({ world: { AccessEntries } });

    const report = await yard.api.doctor({ cluster: 'ml' });

    expect([report.healthy, found(report, 'rbac-reading')?.result]).toEqual([true, 'warning']);
    expect((await yard.apply(group({ type: 'self-managed' }))).state).toBe('Ready');
    expect((await yard.delete('workers')).state).toBe('Deleted');
  });

  test('does not pass for the writing one, when an entry lacks the user name', async () => {
    const principalArn = `arn:aws:iam::${PLACE.account}:role/nodeyard-member`;
    const AccessEntries = [{ clusterName: 'ml', principalArn, kubernetesGroups: ['nodeyard-readers'] }];
    const yard = await createYard({ world: { AccessEntries } });

    expect(found(await yard.api.doctor({ cluster: 'ml' }), 'rbac')?.result).toBe('failed');
  });
});
