// The entry of the built command line. It runs the bundle of main.ts with the code that V8 compiled for an earlier
// run, which saves a third of a short command's time. Node 20 has no such cache of its own.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

/** Set by the build. V8 itself tells two sources apart only by their length. */
declare const PROGRAM_DIGEST: string;

const { argv, env } = process;
const stamp = Buffer.from(`${PROGRAM_DIGEST} ${process.version} ${process.arch}\n`);

/** A cache holds the functions that one run called, so each command has its own, for the sandbox and for `local`. */
function cacheFile(): string {
  const command = argv.slice(2).find((word) => /^[a-z]+$/.test(word)) ?? 'help';
  const name = [...argv, env.NODEYARD_TARGET].includes('local') ? `${command}-local` : command;
  return join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'nodeyard', `${name}.v8`);
}

/** The cache only saves time, so one that cannot be read or written is no error. */
function ifPossible<T>(work: () => T): T | undefined {
  try {
    return env.NODE_DISABLE_COMPILE_CACHE ? undefined : work();
  } catch {
    return undefined;
  }
}

function readCache(): Buffer | undefined {
  const file = cacheFile();
  if (process.getuid && statSync(file).uid !== process.getuid()) return undefined;
  const saved = readFileSync(file);
  return stamp.equals(saved.subarray(0, stamp.length)) ? saved.subarray(stamp.length) : undefined;
}

/** V8 does not notice a torn file, so it gets its name only once it is whole and on disk. */
function writeCache(script: Script): void {
  const file = cacheFile();
  const draft = `${file}.${process.pid}`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(draft, Buffer.concat([stamp, script.createCachedData()]), { mode: 0o600, flush: true });
  renameSync(draft, file);
}

/** The cache takes megabytes, which are free again once this returns. */
function compile(filename: string): Script {
  const source = readFileSync(filename, 'ascii');
  const cachedData = ifPossible(readCache);
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    process.once('exit', (status) => status === 0 && ifPossible(() => writeCache(script)));
  }
  return script;
}

const program = fileURLToPath(new URL('program.js', import.meta.url));
compile(program).runInThisContext()(createRequire(program));
