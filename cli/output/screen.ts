import { createInterface } from 'node:readline/promises';
import { createColors } from 'picocolors';
import { wrap } from './text.ts';

type Stream = NodeJS.WritableStream & { isTTY?: boolean; columns?: number; rows?: number };

export interface Io {
  stdin: NodeJS.ReadableStream & { isTTY?: boolean };
  stdout: Stream;
  stderr: Stream;
  env: Record<string, string | undefined>;
  /** Aborted by Ctrl-C. */
  signal: AbortSignal;
}

export type Colors = ReturnType<typeof createColors>;

/** What a view needs to know to make its lines. */
export interface Style {
  width: number;
  colors: Colors;
}

const WIDEST = 100;

/** Results go to standard output; progress, problems and prompts to standard error. */
export class Screen implements Style {
  readonly io: Io;
  readonly width: number;
  readonly colors: Colors;
  /** Whether progress can be redrawn in place. */
  readonly isLive: boolean;
  /** The target's name and nature, which come before whatever is written first. */
  heading?: [name: string, nature: string];
  /** Standard output holds a document, and nothing else may go there. */
  isDocument = false;
  private readonly isJson: boolean;
  private liveLines = 0;
  private hasEnded = false;

  constructor(io: Io, isJson: boolean) {
    const { env, stdout, stderr } = io;
    const isTerminal = Boolean(stderr.isTTY) && env.TERM !== 'dumb';
    const isForced = Boolean(env.FORCE_COLOR) && env.FORCE_COLOR !== '0';
    this.io = io;
    this.isJson = isJson;
    this.isLive = isTerminal && !env.CI;
    this.width = Math.min(stdout.columns || stderr.columns || 80, WIDEST);
    this.colors = createColors(!env.NO_COLOR && (isForced || (isTerminal && (isJson || Boolean(stdout.isTTY)))));
  }

  get canAsk(): boolean {
    return Boolean(this.io.stdin.isTTY && this.io.stderr.isTTY && this.io.stdin.readable);
  }

  /** A result for people. `--json` has the same in its document. */
  print(lines: string[]): void {
    if (!this.isJson) this.write(this.io.stdout, lines);
  }

  /** Problems for people. */
  report(lines: string[]): void {
    if (!this.isJson) this.write(this.io.stderr, lines);
  }

  progress(lines: string[]): void {
    this.write(this.io.stderr, lines);
  }

  note(text: string): void {
    this.progress(wrap(text, this.width).map(this.colors.dim));
  }

  /** Draws lines that the next output takes the place of. Each must fit the width. */
  redraw(lines: string[]): void {
    const fitting = lines.slice(0, Math.max((this.io.stderr.rows || 24) - 2, 1));
    this.write(this.io.stderr, fitting);
    this.liveLines = fitting.length;
  }

  async ask(reasons: string[], question: string): Promise<string> {
    this.progress(['', ...reasons.flatMap((reason) => wrap(reason, this.width)).map(this.colors.yellow)]);
    const prompt = createInterface({ input: this.io.stdin, output: this.io.stderr });
    // Ctrl-C and Ctrl-D close the prompt, which is a no.
    const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('')));
    return Promise.race([prompt.question(question).catch(() => ''), closed]).finally(() => prompt.close());
  }

  /** Nothing is written after this, not even by work that Ctrl-C left behind. */
  end(document: object): void {
    this.clear();
    this.hasEnded = true;
    if (this.isJson) this.io.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
  }

  private clear(): void {
    if (this.liveLines > 0) this.io.stderr.write(`\r\x1b[${this.liveLines}A\x1b[J`);
    this.liveLines = 0;
  }

  private write(stream: Stream, lines: string[]): void {
    this.clear();
    if (this.hasEnded || lines.length === 0) return;
    if (this.heading) {
      const [name, nature] = this.heading;
      const headingStream = this.isJson || this.isDocument ? this.io.stderr : this.io.stdout;
      headingStream.write(`Target: ${this.colors.bold(name)} ${this.colors.dim(`(${nature})`)}\n`);
      this.heading = undefined;
    }
    stream.write(`${lines.join('\n')}\n`);
  }
}
