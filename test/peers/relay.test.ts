// The pipeline has no route to this kube-apiserver. Only the code in deploy/cluster-access.yml has.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createSimulatedAws } from '../../sandbox/aws/simulated-aws.ts';
import { missingRights, writingSession } from '../../shared/doctor/cluster-rights.ts';
import { type Cluster, openCluster } from '../../shared/kube/cluster.ts';
import { must, type Subject } from '../kube/contract/subject.ts';
import { clusterContract } from '../kube/contract/suite.ts';
import { controlCluster } from '../kube/support/cluster-control.ts';
import { connectAs } from '../kube/support/member.ts';
import { noRoute, serveRelay, shippedRelay } from '../kube/support/relay.ts';
import { createYard, group } from '../support/yard.ts';
import { type ApiServer, startApiServer } from './api-server.ts';

let server: ApiServer;
let subject: Subject;

const accessWith = (parameter: string) => {
  const { endpoint, certificateAuthority } = server;
  return { name: 'peer', endpoint, certificateAuthority, auth: 'parameter', parameter } as const;
};

beforeAll(async () => {
  server = await startApiServer();
  server.startBudgetController();
  const simulated = createSimulatedAws();
  const tokens = { pipeline: server.pipelineToken, ...server.sessionTokens };
  simulated.addWorld({ Parameters: Object.entries(tokens).map(([name, Value]) => ({ Name: `/${name}`, Value })) });
  serveRelay(simulated, 'peer', shippedRelay(server.endpoint));
  const aws = connectAs(simulated, { kubeTransport: noRoute });
  const access = accessWith('/pipeline');
  subject = { simulated, aws, access, admin: server.admin, cluster: openCluster(aws, access) };
});

afterAll(() => server?.stop());

clusterContract(() => subject);

describe('with the RBAC applied', () => {
  test("the member role's reading session cannot change nodes, and can tell that the writing one can", async () => {
    const reading: Cluster = openCluster(subject.aws, accessWith('/read'));

    expect(await missingRights(reading, 'cluster-rbac.yml')).toEqual(['patch nodes', 'create pods/eviction']);
    expect(await missingRights(reading, 'cluster-rbac.yml', await writingSession(reading))).toEqual([]);
  });

  test('a group is rolled and deleted, and each of its nodes is cordoned and drained first', async () => {
    const { admin, endpoint, certificateAuthority, sessionTokens } = server;
    const yard = await createYard({ world: { Kubernetes: [{ cluster: 'ml', reachable: false }] } });
    const registered = new Set<string>();

    /** The kubelets' part: a simulated instance that has booted registers a node, on which one pod runs. */
    async function registerNodes() {
      for (const { name, instanceId, ready } of controlCluster(yard.aws).nodes()) {
        if (!ready || registered.has(name)) continue;
        registered.add(name);
        const status = { conditions: [{ type: 'Ready', status: 'True' }] };
        const spec = { providerID: `aws:///us-east-1a/${instanceId}` };
        await must(admin('POST', '/api/v1/nodes', { metadata: { name }, spec, status }));
        const pod = { nodeName: name, terminationGracePeriodSeconds: 0, containers: [{ name: 'job', image: 'job' }] };
        await must(admin('POST', '/api/v1/namespaces/default/pods', { metadata: { name }, spec: pod }));
      }
    }

    // EKS's part is to turn the session that signed a token into a user.
    const relay = shippedRelay(endpoint);
    let turn: Promise<unknown> = Promise.resolve();
    serveRelay(yard.aws, 'ml', async (call) => {
      turn = turn.then(registerNodes);
      await turn;
      const signed = Buffer.from(call.headers.authorization.split('.')[1], 'base64url').toString();
      const { sessionName } = yard.aws.callerOf(/Credential=(\w+)/.exec(signed)[1]);
      const authorization = `Bearer ${sessionTokens[sessionName.replace('nodeyard-', '')]}`;
      return relay({ ...call, endpoint, certificateAuthority, headers: { ...call.headers, authorization } });
    });
    const isDrained = async (name: string) =>
      (await must(admin('GET', `/api/v1/nodes/${name}`))).spec.unschedulable === true &&
      (await admin('GET', `/api/v1/namespaces/default/pods/${name}`)).status === 404;
    const drained = () => Promise.all([...registered].map(isDrained));
    // In several zones, a roll may launch a further node to keep them.
    const request = group({ type: 'self-managed', zones: ['us-east-1a'] });

    expect(await yard.apply(request)).toMatchObject({ state: 'Ready', nodes: { ready: 2 } });
    expect((await yard.apply({ ...request, instanceTypes: ['m7i.large'] })).state).toBe('Ready');
    expect(await drained()).toEqual([true, true, false, false]);
    expect((await yard.delete('workers')).state).toBe('Deleted');
    expect(await drained()).toEqual([true, true, true, true]);
  });
});
