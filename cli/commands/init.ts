import { writeFile } from 'node:fs/promises';
import type { InputOptions } from '../input/group.ts';
import { refusal } from '../session/refusal.ts';
import { EXIT, type Result } from '../session/result.ts';
import type { Session } from '../session/session.ts';

const starter = ({ cluster = 'demo', region = 'us-east-1', account }: InputOptions): string => `\
# A node group request. Rehearse it in the sandbox with: nodeyard apply FILE
apiVersion: nodeyard/v1
kind: NodeGroup
name: workers
cluster:
  name: ${JSON.stringify(cluster)}
  region: ${JSON.stringify(region)}
  ${account ? `account: ${JSON.stringify(account)}` : '# account: "111122223333"  # by default the pipeline\'s own'}

type: managed  # or self-managed: an Auto Scaling group that nodeyard rolls
instanceTypes: [m6i.large]
size: { min: 1, desired: 2, max: 4 }
nodeRepair: true  # drains sick nodes, and reboots or replaces them

# Without more, nodes run Amazon Linux 2023 in private subnets, with encrypted
# gp3 volumes, IMDSv2 and no SSH. Take the # off what you need.

# zones: [${JSON.stringify(`${region}a`)}]  # names or ids; by default every usable zone
# layout: per-zone  # one Auto Scaling or managed group for each zone
# image: { family: al2023 }  # or bottlerocket, ubuntu, windows
# volumes: { root: { size: 100Gi } }
# labels: { team: research }
# taints: ["dedicated=research:NoSchedule"]
# tags: { cost-center: "4711" }
# userData: { before: ["echo hello"] }
# capacity: { spot: true }  # or reservation: cr-..., or a pool of them
# efa: false  # true on types such as p5.48xlarge and hpc7g.16xlarge`;

export async function run(session: Session, file: string, flags: InputOptions): Promise<Result> {
  const { screen } = session;
  if (session.flags.world) await session.connect('record');
  const text = starter(flags);
  if (file === '-') {
    screen.heading = undefined;
    screen.print([text]);
    return { exit: EXIT.done, more: { text } };
  }
  await writeFile(file, `${text}\n`, { flag: 'wx' }).catch((error: NodeJS.ErrnoException) => {
    const reason = error.code === 'EEXIST' ? 'it exists already. Name another file' : error.message;
    throw refusal('CannotWrite', `${file} was not written: ${reason}.`);
  });
  screen.print([`Wrote ${file}. Next: nodeyard plan ${file}`]);
  return { exit: EXIT.done, more: { file } };
}
