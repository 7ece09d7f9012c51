import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http2';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const NOBODY = 65_534;

const protobufText = (field: number, text: string) =>
  Buffer.from([(field << 3) | 2, text.length, ...Buffer.from(text)]);

/** All that kubelet needs from a container runtime in order to start. */
const ANSWERS: Record<string, Buffer> = {
  Version: Buffer.concat(['0.1.0', 'containerd', '2.0.0', 'v1'].map((text, index) => protobufText(index + 1, text))),
  ImageFsInfo: Buffer.alloc(0),
};

async function serveRuntime(socket: string) {
  const server = createServer().on('stream', (stream, headers) => {
    stream.on('error', () => {}).resume();
    const head = { ':status': 200, 'content-type': 'application/grpc' };
    const answer = ANSWERS[headers[':path']?.split('/').at(-1) ?? ''];
    const unimplemented = 12;
    if (!answer) return stream.respond({ ...head, 'grpc-status': unimplemented }, { endStream: true });
    stream.respond(head, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': 0 }));
    stream.end(Buffer.from([0, 0, 0, 0, answer.length, ...answer]));
  });
  await once(server.listen(socket), 'listening');
  chmodSync(socket, 0o777);
  return server;
}

const PRIVATE_MOUNTS = `for path in /var/lib /var/log /run; do mount -t tmpfs none $path; done
touch /run/kmsg && mount --bind /run/kmsg /dev/kmsg`;

/**
 * A place where the real kubelet can start: as an unprivileged user, with namespaces of its own and no network, so that
 * it can change nothing on this machine.
 */
export async function openKubeletBench() {
  const directory = mkdtempSync(join(tmpdir(), 'nodeyard-kubelet-'));
  chmodSync(directory, 0o755);
  const socket = join(directory, 'runtime.sock');
  const runtime = await serveRuntime(socket);

  /** Runs a shell script there, and ends it once its output matches `until`. */
  async function run(script: string, words: string[], until: RegExp) {
    const namespaces = ['--user', '--map-root-user', '--net', '--mount', '--pid', '--fork', '--mount-proc'];
    const child = spawn(
      'unshare',
      [...namespaces, '--kill-child', 'sh', '-ec', `${PRIVATE_MOUNTS}\n${script}`, 'sh', ...words],
      {
        cwd: directory,
        env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' },
        timeout: 30_000,
        killSignal: 'SIGKILL',
        ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }),
      },
    );
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output += chunk;
        if (until.test(output)) child.kill('SIGKILL');
      });
    }
    await once(child, 'close');
    return output;
  }

  /** What a kubelet needs where there is no API server, no systemd and no containerd. */
  const standalone = [
    `--container-runtime-endpoint=unix://${socket}`,
    '--authentication-token-webhook=false',
    '--authorization-mode=AlwaysAllow',
    '--cgroup-driver=cgroupfs',
  ];

  function close() {
    runtime.close();
    rmSync(directory, { recursive: true });
  }
  return { directory, standalone, run, close };
}

export type KubeletBench = Awaited<ReturnType<typeof openKubeletBench>>;
