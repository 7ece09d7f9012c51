import { appendFileSync, closeSync, fdatasync, openSync } from 'node:fs';
import { promisify } from 'node:util';
import type { EngineOptions, EngineState } from './engine.ts';
import { readStateFile, replaceFile } from './state-file.ts';

export interface Journal extends EngineState {
  format: number;
  installation: string;
}

type Change = [collection: keyof EngineState, key: string, value: object | null];

/** A whole state on the first line, then one change a line. Whatever follows the last newline is a torn write. */
function replay(text: string): Journal {
  const [first = '', ...changes] = text.split('\n').slice(0, -1);
  const journal: Journal = JSON.parse(first);
  for (const line of changes) {
    const [collection, key, value]: Change = JSON.parse(line);
    if (value) Object.assign(journal[collection], { [key]: value });
    else delete journal[collection][key];
  }
  return journal;
}

export const readJournal = (path: string): Journal | undefined => readStateFile(path, replay);

export interface JournalWriter {
  /** From here on the change outlives the process, though not yet a power cut. */
  append: NonNullable<EngineOptions['onChange']>;
  /** Until all that was appended is on disk. Those who ask while the disk is busy share its next turn. */
  flush(): Promise<void>;
  close(): void;
}

/** Starts the file afresh from `journal`. */
export function writeJournal(path: string, journal: Journal): JournalWriter {
  replaceFile(path, `${JSON.stringify(journal)}\n`);
  const file = openSync(path, 'a');
  let current: Promise<void> = Promise.resolve();
  let next: Promise<void> | undefined;

  function takeTurn(): Promise<void> {
    next = undefined;
    current = promisify(fdatasync)(file);
    return current;
  }
  return {
    append: (...change) => appendFileSync(file, `${JSON.stringify(change)}\n`),
    flush: () => (next ??= current.then(takeTurn, takeTurn)),
    close: () => closeSync(file),
  };
}
