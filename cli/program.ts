import { Command, CommanderError } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { addCommands } from './command-list.ts';
import { repeated, withExamples } from './flags.ts';
import type { Io } from './output/screen.ts';
import { EXIT } from './session/result.ts';
import type { GlobalFlags } from './session/session.ts';

const TARGETS = `
Targets:
  sandbox   simulated AWS on a virtual clock: no network, no credentials
  local     real AWS with your own credentials; the pipeline runs in here
  https://  the URL of a deployed stack
State of sandbox and local is kept in NODEYARD_HOME (default .nodeyard/).

Exit status: 0 done, 1 the work failed, 2 the input was refused,
3 plan --detailed-exitcode found changes.`;

function createProgram(io: Io): Command {
  const program = new Command('nodeyard')
    .description('Turns a request for a Kubernetes node group into Ready nodes.')
    .version(manifest.version)
    .option('--target <target>', 'sandbox, local or an https:// URL (default: NODEYARD_TARGET, else sandbox)')
    .option('--profile <name>', 'the AWS profile for local and https:// targets')
    .option('--world <file>', 'add facts to the sandbox (repeatable)', repeated)
    .option('--json', 'print one JSON document on standard output')
    .option('-y, --yes', 'agree to changes that shrink, replace or delete groups')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ writeOut: (text) => io.stdout.write(text), writeErr: (text) => io.stderr.write(text) })
    .showHelpAfterError('Add --help to see the arguments and some examples.')
    .exitOverride();
  withExamples(program, 'nodeyard init && nodeyard apply nodegroup.yaml', 'nodeyard plan cluster.yaml --target local');
  return program.addHelpText('after', TARGETS);
}

/** Runs one command line and gives its exit status. */
export async function runCli(args: string[], io: Io): Promise<number> {
  const program = createProgram(io);
  const globalFlags = (): GlobalFlags => ({
    target: io.env.NODEYARD_TARGET || 'sandbox',
    ...program.opts<Partial<GlobalFlags>>(),
  });
  let status: number = EXIT.done;

  addCommands(program, (command, load) => {
    command.action(async () => {
      const [{ execute }, { run }] = await Promise.all([import('./session/execute.ts'), load()]);
      const input = [...command.processedArgs, command.opts()] as never[];
      // A shell that uses the served sandbox often has NODEYARD_TARGET=local set.
      const flags = command.parent?.name() === 'sandbox' ? { ...globalFlags(), target: 'sandbox' } : globalFlags();
      status = await execute(io, flags, (session) => run(session, ...input));
    });
  });

  try {
    await program.parseAsync(args, { from: 'user' });
    return status;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return EXIT.done;
    if (args.includes('--json')) {
      const problems = [{ severity: 'error', code: 'InvalidArguments', path: '', message: error.message }];
      io.stdout.write(`${JSON.stringify({ target: globalFlags().target, problems, groups: [] }, null, 2)}\n`);
    }
    return EXIT.refused;
  }
}
