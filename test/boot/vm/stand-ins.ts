import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';
import { credentials, isSigned } from '../../org/support/signature.ts';
import { built, GUEST } from './lab.ts';

export const MAC = '02:00:00:00:00:05';

export interface Instance {
  id: string;
  type: string;
  userData: Buffer;
  /** What SSM holds. */
  parameters: Record<string, string>;
}

type Answer = [status: number, body?: string | Buffer, headers?: http.OutgoingHttpHeaders];

function metadataOf({ id, type, userData }: Instance): Record<string, string | Buffer> {
  const { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: Token } = credentials;
  const name = `ip-${GUEST.replaceAll('.', '-')}.ec2.internal`;
  const ofInterface = {
    'device-number': '0',
    'local-ipv4s': GUEST,
    mac: MAC,
    'subnet-ipv4-cidr-block': '10.77.0.0/24',
  };
  const entries = {
    hostname: name,
    'iam/security-credentials/node': JSON.stringify({ Code: 'Success', AccessKeyId, SecretAccessKey, Token }, null, 2),
    'instance-id': id,
    'instance-type': type,
    'local-hostname': name,
    'local-ipv4': GUEST,
    mac: MAC,
    'placement/availability-zone': 'us-east-1a',
    'services/domain': 'amazonaws.com',
    ...Object.fromEntries(
      Object.entries(ofInterface).map(([key, value]) => [`network/interfaces/macs/${MAC}/${key}`, value]),
    ),
  };
  return {
    'user-data': userData,
    'dynamic/instance-identity/document': JSON.stringify({
      instanceId: id,
      region: 'us-east-1',
      availabilityZone: 'us-east-1a',
    }),
    ...Object.fromEntries(Object.entries(entries).map(([key, value]) => [`meta-data/${key}`, value])),
  };
}

/** IMDSv2: nothing is served without a session. */
function metadata(instance: Instance, { method, headers }: http.IncomingMessage, path: string): Answer {
  if (method === 'PUT') return [200, 'session'];
  if (headers['x-aws-ec2-metadata-token'] !== 'session') return [401];
  const tree = metadataOf(instance);
  const key = path.split('/').slice(2).filter(Boolean).join('/');
  if (key in tree) return [200, tree[key]];
  const below = Object.keys(tree).filter((other) => other.startsWith(`${key}/`));
  const names = new Set(below.map((other) => other.slice(key.length + 1).replace(/\/.*/, '/')));
  return names.size > 0 ? [200, [...names].join('\n')] : [404];
}

function ssm({ parameters }: Instance, request: http.IncomingMessage, body: string): Answer {
  const hasSession = request.headers['x-amz-security-token'] === credentials.sessionToken;
  if (!hasSession || !isSigned(request, body, 'us-east-1/ssm')) return [400, '{"__type":"InvalidSignatureException"}'];
  const { Name } = JSON.parse(body);
  if (!(Name in parameters)) return [400, '{"__type":"ParameterNotFound"}'];
  return [200, JSON.stringify({ Parameter: { Name, Type: 'SecureString', Value: parameters[Name], Version: 1 } })];
}

/** Every image is the same busybox, which sleeps. */
function openRegistry(): (path: string) => Answer {
  const blobs = new Map<string, Answer>();
  function store(kind: string, content: Buffer | object) {
    const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
    const digest = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
    const mediaType = `application/vnd.oci.image.${kind}`;
    blobs.set(digest, [200, bytes, { 'content-type': mediaType, 'docker-content-digest': digest }]);
    return { mediaType, digest, size: bytes.length };
  }
  const layer = store('layer.v1.tar', readFileSync(built('layer.tar')));
  const config = store('config.v1+json', {
    architecture: 'amd64',
    os: 'linux',
    config: { Entrypoint: ['/bin/busybox', 'sleep', '86400'] },
    rootfs: { type: 'layers', diff_ids: [layer.digest] },
  });
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const manifest = store('manifest.v1+json', { schemaVersion: 2, mediaType, config, layers: [layer] });
  return (path) => blobs.get(path.includes('/manifests/') ? manifest.digest : (path.split('/').at(-1) ?? '')) ?? [404];
}

function repositoryFile(path: string): Answer {
  const file = built(`www${path.replace(/^\/core:\/stable:\/v1\.\d+/, '/kubernetes')}`);
  return existsSync(file) ? [200, readFileSync(file)] : [404];
}

/** The metadata service, SSM, two apt repositories and a registry, for whichever instance is booting. */
export async function serveStandIns(current: () => Instance) {
  const registry = openRegistry();

  async function serve(request: http.IncomingMessage, response: http.ServerResponse) {
    const { hostname, pathname } = new URL(request.url ?? '', `http://${request.headers.host}`);
    const path = decodeURIComponent(pathname);
    const answer = async (): Promise<Answer> => {
      if (hostname.startsWith('169.254.')) return metadata(current(), request, path);
      if (hostname.startsWith('ssm.')) return ssm(current(), request, await text(request));
      return path.startsWith('/v2/') ? registry(path) : repositoryFile(path);
    };
    const [status, body = '', headers] = await answer();
    response.writeHead(status, { 'content-length': Buffer.byteLength(body), ...headers }).end(body);
  }

  const tls = { key: readFileSync(built('web.key')), cert: readFileSync(built('web.crt')) };
  const servers = [http.createServer(serve).listen(80), https.createServer(tls, serve).listen(443)];
  await Promise.all(servers.map((server) => once(server, 'listening')));
  return () => {
    for (const server of servers) server.close().closeAllConnections();
  };
}
