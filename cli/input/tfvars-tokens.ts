import { MAX_TFVARS_TOKENS } from './limits.ts';
import { pastingAdvice } from './pasted-text.ts';
import { fileRefusal } from './source-node.ts';

export interface Token {
  kind: 'string' | 'number' | 'name' | 'mark' | 'end';
  /** A string's content, with its escapes resolved. */
  text: string;
  line: number;
}

const TOKEN = new RegExp(
  [
    /(?<blank>\s+|(?:#|\/\/)[^\n]*|\/\*[\s\S]*?\*\/)/,
    /"(?<quoted>[^"\\\n]*(?:\\.[^"\\\n]*)*)"/,
    /<<(?<indented>-?)(?<marker>[\w-]+)\n(?<heredoc>[\s\S]*?)^[ \t]*\k<marker>[ \t]*$/,
    /(?<number>-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)/,
    /(?<name>[\p{L}_][\p{L}\p{N}_-]*)/u,
    /[=:,{}[\]]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'myu',
);

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };

const UNCLOSED: [start: string, what: string][] = [
  ['"', 'This string is not closed on its line.'],
  ['/*', 'This comment is not closed.'],
  ['<<', 'This heredoc has no closing marker.'],
];

export const invalidTfvars = (file: string, line: number, reason: string): Error =>
  fileRefusal(file, 'UnreadableFile', `This is not a valid tfvars file. ${reason}`, line);

const withoutTemplateEscapes = (text: string): string => text.replace(/([$%])\1\{/g, '$1{');

function unescaped(quoted: string, file: string, line: number): string {
  return quoted.replace(/\\(u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|.)/g, (written, code: string) => {
    const character = code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : ESCAPES[code];
    if (character === undefined) throw invalidTfvars(file, line, `${written} is no escape. Write a backslash as \\\\.`);
    return character;
  });
}

function unindented(text: string): string {
  const indents = [...text.matchAll(/^[ \t]*(?=\S)/gm)].map(([indent]) => indent.length);
  const least = indents.reduce((a, b) => Math.min(a, b), indents[0] ?? 0);
  return text.replace(new RegExp(`^[ \\t]{${least}}`, 'gm'), '');
}

export function tokensOf(file: string, text: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0, line = 1; at < text.length; ) {
    TOKEN.lastIndex = at;
    const match = TOKEN.exec(text);
    if (!match) {
      const unclosed = UNCLOSED.find(([start]) => text.startsWith(start, at))?.[1];
      const stray = `${JSON.stringify(text[at])} is out of place: values must be literals, with text in double quotes.`;
      throw invalidTfvars(file, line, unclosed ?? pastingAdvice(text.slice(at, at + 2)) ?? stray);
    }
    const { blank, quoted, heredoc = '', marker, indented, number, name } = match.groups ?? {};
    if (quoted !== undefined || marker) {
      const content = quoted === undefined ? (indented ? unindented(heredoc) : heredoc) : unescaped(quoted, file, line);
      tokens.push({ kind: 'string', text: withoutTemplateEscapes(content), line });
    } else if (!blank) {
      const kind = (number && 'number') || (name && 'name') || 'mark';
      tokens.push({ kind, text: match[0], line });
    }
    if (tokens.length > MAX_TFVARS_TOKENS) {
      throw fileRefusal(
        file,
        'FileTooLarge',
        `The file has more than the limit of ${MAX_TFVARS_TOKENS} tokens. Split it.`,
        line,
      );
    }
    at += match[0].length;
    line += match[0].split('\n').length - 1;
  }
  return [...tokens, { kind: 'end', text: 'the end of the file', line: tokens.at(-1)?.line ?? 1 }];
}
