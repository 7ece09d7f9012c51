import { type ChildProcess, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { httpsTransport } from '../../shared/kube/https-transport.ts';
import { type Admin, adminOver } from '../kube/support/admin.ts';
import { peer } from './programs.ts';

export interface ApiServer {
  endpoint: string;
  certificateAuthority: string;
  /** Of a user in the group `nodeyard`, who has no rights until RBAC is applied. */
  pipelineToken: string;
  /** Of the member role's two sessions, as the entry of deploy/cluster-access.yml names them. */
  sessionTokens: Record<string, string>;
  admin: Admin;
  /** Starts the one controller that works out disruption budgets. */
  startBudgetController(): void;
  stop(): Promise<void>;
}

const START_SECONDS = 100;

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** etcd and kube-apiserver on loopback, with TLS and RBAC, in a folder that `stop` removes. */
export async function startApiServer(): Promise<ApiServer> {
  const folder = mkdtempSync(join(tmpdir(), 'nodeyard-peers-'));
  const children: ChildProcess[] = [];
  const file = (name: string, content: string) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const start = (name: string, flags: Record<string, string | number>) => {
    const log = openSync(join(folder, 'log'), 'a');
    const words = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    children.push(spawn(peer(name), words, { stdio: ['ignore', log, log], env: {} }));
  };
  const isRunning = (child: ChildProcess) => child.exitCode === null && child.signalCode === null;
  const stop = async () => {
    const running = children.filter(isRunning);
    for (const child of running) child.kill('SIGKILL');
    await Promise.all(running.map((child) => once(child, 'exit')));
    rmSync(folder, { recursive: true, force: true });
  };

  const [clientPort, peerPort, securePort = 0] = await freePorts(3);
  const etcd = `http://127.0.0.1:${clientPort}`;
  const endpoint = `https://127.0.0.1:${securePort}`;
  const [adminToken, pipelineToken] = [randomUUID(), randomUUID()];
  const sessionTokens = { read: randomUUID(), write: randomUUID() };
  const users = [
    `${adminToken},admin,1,system:masters`,
    `${pipelineToken},pipeline,2,nodeyard`,
    ...Object.entries(sessionTokens).map(([name, token]) => `${token},nodeyard:nodeyard-${name},3,nodeyard-readers`),
  ];
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = file('service-accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
  const certificate = join(folder, 'apiserver.crt');

  start('etcd', {
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': etcd,
    'advertise-client-urls': etcd,
    'listen-peer-urls': `http://127.0.0.1:${peerPort}`,
  });
  start('kube-apiserver', {
    'etcd-servers': etcd,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': securePort,
    'cert-dir': folder,
    'endpoint-reconciler-type': 'none',
    'disable-admission-plugins': 'ServiceAccount',
    'allow-privileged': 'true',
    'authorization-mode': 'RBAC',
    'token-auth-file': file('tokens', users.join('\n')),
    'service-cluster-ip-range': '10.96.0.0/16',
    'service-account-issuer': endpoint,
    'service-account-key-file': signingKey,
    'service-account-signing-key-file': signingKey,
  });

  const startBudgetController = () => {
    const kubeconfig = {
      clusters: [{ name: 'peer', cluster: { server: endpoint, 'certificate-authority': certificate } }],
      users: [{ name: 'peer', user: { token: adminToken } }],
      contexts: [{ name: 'peer', context: { cluster: 'peer', user: 'peer' } }],
      'current-context': 'peer',
    };
    start('kube-controller-manager', {
      kubeconfig: file('kubeconfig', JSON.stringify(kubeconfig)),
      controllers: 'disruption',
      'leader-elect': 'false',
      'secure-port': 0,
    });
  };

  // The server writes its certificate and then begins to listen; until then each attempt fails.
  const connect = async () => {
    const certificateAuthority = readFileSync(certificate).toString('base64');
    const admin = adminOver(httpsTransport, { endpoint, certificateAuthority, token: async () => adminToken });
    const answers = await Promise.all([admin('GET', '/readyz'), admin('GET', '/api/v1/namespaces/default')]);
    return answers.every(({ status }) => status === 200) ? { certificateAuthority, admin } : undefined;
  };
  const deadline = Date.now() + START_SECONDS * 1000;
  while (Date.now() < deadline && children.every(isRunning)) {
    const connection = await connect().catch(() => undefined);
    if (connection) return { ...connection, endpoint, pipelineToken, sessionTokens, startBudgetController, stop };
    await sleep(200);
  }
  const log = readFileSync(join(folder, 'log'), 'utf8').slice(-4000);
  await stop();
  throw new Error(`kube-apiserver did not become ready:\n${log}`);
}
