import type { Command } from 'commander';
import {
  portNumber,
  repeated,
  speedFactor,
  wholeNumber,
  withChangeFlags,
  withExamples,
  withInputFlags,
  withNoWait,
  withPlace,
  withRollout,
  withSelector,
  withWorkFlags,
} from './flags.ts';
import type { Result } from './session/result.ts';
import type { Session } from './session/session.ts';

/** A command's module. Commander passes it the arguments and then the flags, whose types only the module knows. */
type Load = () => Promise<{ run(session: Session, ...input: never[]): Promise<Result> }>;
export type Bind = (command: Command, load: Load, ...examples: string[]) => void;

const FILES = 'request, eksctl, tfvars or Gardener files; folders; - for standard input';
const GROUP = 'account/region/cluster/name, or any ending of it that is unique';

function addFileCommands(program: Command, bind: Bind): void {
  program.commandsGroup('Create and change groups:');
  const reading = (name: string, summary: string, files: string): Command =>
    withInputFlags(program.command(name).description(summary).argument(files, FILES))
      .option('-R, --recursive', 'read subfolders too')
      .option('--set <name>', 'put the groups in this named set')
      .option('--prune', "delete the set's groups that the files no longer hold")
      .option('--details', 'show the whole input of each AWS create call')
      .option('--show-user-data', 'show user data itself, not its digest');

  bind(
    withPlace(program.command('init').description('write a commented starter request'), 'start in').argument(
      '[file]',
      'where to write it; - for standard output',
      'nodegroup.yaml',
    ),
    () => import('./commands/init.ts'),
    'nodeyard init --cluster ml --region eu-west-1',
  );
  bind(
    withInputFlags(program.command('import').description('convert an eksctl, tfvars or Gardener file')).argument(
      '<file>',
      'the file, a folder, or - for standard input',
    ),
    () => import('./commands/import.ts'),
    'nodeyard import cluster.yaml > groups.yaml',
    'nodeyard import viya.tfvars --cluster viya-eks --region us-east-1',
    'nodeyard import shoot.yaml --region eu-west-1 \\',
    '  --map Standard_D4_v3=m6i.xlarge --map 1=eu-west-1a',
  );
  bind(
    reading('plan', 'show problems and changes; writes nothing to AWS', '<file...>')
      .option('--detailed-exitcode', 'exit with 3 when there are changes')
      .option('--out <file>', 'save the plan, for apply --plan')
      .option('--markdown', 'print the plan for a pull request'),
    () => import('./commands/plan.ts'),
    'nodeyard plan groups/',
    'nodeyard plan groups/ -R --set prod --prune --out plan.json',
    'envsubst < cluster.yaml | nodeyard plan - --json',
  );
  bind(
    withRollout(withWorkFlags(reading('apply', 'submit groups and follow them until they settle', '[file...]'))).option(
      '--plan <file>',
      'a saved plan; refused if it would now take more nodes',
    ),
    () => import('./commands/apply.ts'),
    'nodeyard apply nodegroup.yaml',
    'nodeyard apply cluster.yaml --target local --profile dev',
    'nodeyard apply groups/ --yes --canary 1 --wave-size 25%',
  );
}

function addGroupCommands(program: Command, bind: Bind): void {
  program.commandsGroup('Look after groups:');
  bind(
    withSelector(program.command('status').description('show state, nodes, cause and next action'))
      .argument('[group]', `${GROUP}; without it, every group`)
      .option('--state <state>', 'only groups in this state, such as Failed')
      .option('--set <name>', 'only groups in this named set')
      .option('--wide', 'more columns, and every node')
      .option('--timeline', "show the group's earlier requests too"),
    () => import('./commands/status.ts'),
    'nodeyard status',
    'nodeyard status ml/training --timeline',
  );
  bind(
    withSelector(program.command('cost').description('show what groups and idle reservations cost, at list prices'))
      .option('--set <name>', 'only groups in this named set')
      .option('--by <key>', 'sum by group (the default), account, cluster or tag:KEY')
      .option('--csv', 'print the sums for a spreadsheet'),
    () => import('./commands/cost.ts'),
    'nodeyard cost',
    'nodeyard cost --by tag:team --csv > cost.csv',
  );
  bind(
    withChangeFlags(program.command('scale').description('set the desired size, draining first to shrink'))
      .argument('<group>', GROUP)
      .argument('<n>', 'the number of nodes', wholeNumber),
    () => import('./commands/scale.ts'),
    'nodeyard scale training 8',
  );
  bind(
    withRollout(
      withChangeFlags(
        withSelector(program.command('upgrade').description('move to the newest AMI or a Kubernetes version')),
      ),
    )
      .argument('[group]', `${GROUP}; or select groups with the flags`)
      .option('--all', 'every group')
      .option('--kubernetes-version <version>', "such as 1.35; by default the group's own"),
    () => import('./commands/upgrade.ts'),
    'nodeyard upgrade training',
    "nodeyard upgrade --cluster 'prod-*' --canary 1 --wave-size 20% --yes",
  );
  bind(
    withChangeFlags(program.command('delete').description('drain groups and remove all that they own')).argument(
      '<group...>',
      GROUP,
    ),
    () => import('./commands/delete.ts'),
    'nodeyard delete training --yes',
    'nodeyard delete ml/batch ml/sweeps',
  );
}

function addHandOverCommands(program: Command, bind: Bind): void {
  program.commandsGroup('Take over running groups, and let them go:');
  bind(
    program
      .command('adopt')
      .description('take over running groups, and write a request for each')
      .argument('[name...]', "of groups or their ASGs; without any, all of the cluster's")
      .requiredOption('--cluster <name>', 'the cluster that they run in')
      .requiredOption('--region <name>', "the cluster's region")
      .option('--account <id>', "the cluster's account")
      .requiredOption('--out <folder>', 'where the requests go; one that is there already is used')
      .option(
        '--state <file>',
        'Terraform state, or show -json, to print the blocks that release them (repeatable)',
        repeated,
      )
      .option('--dry-run', 'only write the requests'),
    () => import('./commands/adopt.ts'),
    'nodeyard adopt --cluster ml --region eu-west-1 --out groups/ --dry-run',
    'nodeyard adopt gpu --cluster ml --region eu-west-1 --out groups/ \\',
    '  --state terraform.tfstate',
  );
  bind(
    program
      .command('release')
      .description('let go of groups, which keep running')
      .argument('<group...>', GROUP)
      .option('--dry-run', 'only show what would be let go'),
    () => import('./commands/release.ts'),
    'nodeyard release training --yes',
  );
}

function addIncidentCommands(program: Command, bind: Bind): void {
  program.commandsGroup('In an incident:');
  const ofGroup = (name: string, summary: string): Command =>
    program.command(name).description(summary).argument('<group>', GROUP);
  for (const [verb, summary] of [
    ['pause', 'stop taking nodes, after those in hand'],
    ['resume', 'go on after a pause'],
  ] as const) {
    bind(
      withNoWait(ofGroup(verb, summary)),
      async () => ({ run: (await import('./commands/pause.ts'))[verb] }),
      `nodeyard ${verb} training`,
    );
  }
  bind(
    withChangeFlags(ofGroup('rollback', 'return to the last good plan, or undo the last change')),
    () => import('./commands/rollback.ts'),
    'nodeyard rollback training --dry-run',
  );
  const node = program.command('node').description('replace or reboot one node, drained first');
  for (const verb of ['replace', 'reboot'] as const) {
    bind(
      withChangeFlags(withPlace(node.command(verb).description(`drain a node, and ${verb} it`), 'look only in'))
        .argument('<instance>', "the instance's id, or the node's name")
        .option('--name <pattern>', 'look only in groups of this name'),
      async () => ({ run: (await import('./commands/node.ts'))[verb] }),
      `nodeyard node ${verb} i-0123456789abcdef0`,
    );
  }
  bind(
    program
      .command('fleet')
      .description('stop a rollout to many groups')
      .command('halt')
      .description('start no further group')
      .argument('<id>', 'as apply or upgrade printed it'),
    async () => ({ run: (await import('./commands/fleet.ts')).halt }),
    'nodeyard fleet halt upgrade-0123456789abcdef01234567',
  );
}

function addOperatorCommands(program: Command, bind: Bind): void {
  program.commandsGroup('Run the pipeline:');
  bind(
    program
      .command('rebalance')
      .description('put idle reserved capacity to use, and report')
      .option('--no-wait', 'report without following the groups that it changed')
      .option('--dry-run', 'only report what would be done'),
    () => import('./commands/rebalance.ts'),
    'nodeyard rebalance --dry-run',
  );
  bind(
    withNoWait(program.command('emit').description('deliver an EventBridge event and follow its work')).argument(
      '<file>',
      'the event, or - for standard input',
    ),
    () => import('./commands/emit.ts'),
    'nodeyard emit events/control-tower-account-created.json',
  );
  bind(
    withPlace(program.command('doctor').description('tell what an account or cluster still lacks'), 'check'),
    () => import('./commands/doctor.ts'),
    'nodeyard doctor --account 444455556666 --region eu-west-1 --cluster ml',
  );
  bind(
    program
      .command('freeze')
      .description('stop or allow all automatic change')
      .argument('[on|off]', 'without it, shows the switch')
      .option('--reason <text>', 'kept with the switch'),
    () => import('./commands/freeze.ts'),
    "nodeyard freeze on --reason 'year-end close'",
  );
  bind(
    program.command('run').description('keep the local pipeline and its schedules running'),
    () => import('./commands/run.ts'),
    'nodeyard run --target local',
  );
  const sandbox = program.command('sandbox').description('move the clock of simulated AWS, or serve it to other tools');
  bind(
    sandbox
      .command('advance')
      .description('move the virtual clock, with all schedules, events and runs')
      .argument('<duration>', 'seconds, or a duration such as 15m, 1h30m or 7d'),
    () => import('./commands/advance.ts'),
    'nodeyard sandbox advance 2h',
  );
  bind(
    sandbox
      .command('serve')
      .description('serve simulated AWS on loopback, in real time, until Ctrl-C')
      .option('--port <n>', 'the port; 0 picks a free one', portNumber, 4566)
      .option('--speed <factor>', 'divide the delays by this, or "instant"', speedFactor, 1),
    () => import('./commands/serve.ts'),
    'nodeyard sandbox serve --port 4566 --speed 20',
  );
}

/** Each command's code is loaded when it runs, which keeps `--help` quick. */
export function addCommands(program: Command, bind: Bind): void {
  const bindWithExamples: Bind = (command, load, ...examples) => bind(withExamples(command, ...examples), load);
  addFileCommands(program, bindWithExamples);
  addGroupCommands(program, bindWithExamples);
  addHandOverCommands(program, bindWithExamples);
  addIncidentCommands(program, bindWithExamples);
  addOperatorCommands(program, bindWithExamples);
}
