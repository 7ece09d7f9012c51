import { type CST, Lexer, type LineCounter, Parser } from 'yaml';
import { MAX_DEPTH, MAX_DOCUMENT_TOKENS, MAX_DOCUMENTS, TOO_DEEP } from './limits.ts';
import { fileRefusal } from './source-node.ts';

/** The parser also stacks the document and the scalar that it is reading. */
const DEEPEST_STACK = MAX_DEPTH + 3;

function refuseHugeDocument(file: string, text: string): void {
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    count = lexeme === '---' ? 0 : count + 1;
    if (count > MAX_DOCUMENT_TOKENS) {
      throw fileRefusal(
        file,
        'FileTooLarge',
        `A document has more than the limit of ${MAX_DOCUMENT_TOKENS} tokens. Split it.`,
      );
    }
  }
}

/** The parser holds a whole document at hundreds of bytes a token, so the limits cannot wait until it has read one. */
export function* yamlTokens(file: string, text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  if (text.split(/^---(?=\s)/m, MAX_DOCUMENTS + 2).length > MAX_DOCUMENTS + 1) {
    throw fileRefusal(
      file,
      'FileTooLarge',
      `The file has more than the limit of ${MAX_DOCUMENTS} documents. Split it.`,
    );
  }
  if (text.length > MAX_DOCUMENT_TOKENS / 2) refuseHugeDocument(file, text);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > DEEPEST_STACK) throw fileRefusal(file, 'TooDeep', TOO_DEEP, lines.lineStarts.length);
  }
  yield* parser.end();
}
