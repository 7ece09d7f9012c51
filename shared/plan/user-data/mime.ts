import { gunzipSync } from 'node:zlib';
import { markerOutside } from './shell.ts';

export interface Part {
  type: string;
  body: string;
  /** In place of the body, for a part of a user's own template that is not text. */
  bytes?: Buffer;
  filename?: string;
  /** Further header lines, as a user's own template had them. */
  headers?: string[];
}

export const SHELL_SCRIPT = 'text/x-shellscript';
export const NODE_CONFIG = 'application/node.eks.aws';

export const shellPart = (body: string): Part => ({ type: SHELL_SCRIPT, body });

/** Older releases of cloud-init garble a part that is not plain ASCII, unless it is encoded. */
const isPlainAscii = (text: string): boolean => /^[\t\n -~]*$/.test(text);

function writePart({ type, body, bytes, filename, headers = [] }: Part): string {
  const disposition = filename ? [`Content-Disposition: attachment; filename="${filename}"`] : [];
  const head = [`Content-Type: ${type}`, ...disposition, ...headers];
  if (!bytes && isPlainAscii(body)) return [...head, '', body].join('\n');
  const lines = (bytes ?? Buffer.from(body)).toString('base64').match(/.{1,76}/g) ?? [];
  return [...head, 'Content-Transfer-Encoding: base64', '', ...lines].join('\n');
}

/** cloud-init runs unnamed scripts in this order. No parts make no user data. */
export function multipart(parts: Part[]): string | undefined {
  if (parts.length === 0) return undefined;
  const written = parts.map(writePart);
  const boundary = markerOutside('NODEYARD_BOUNDARY', written.join('\n'));
  return [
    'MIME-Version: 1.0',
    `Content-Type: multipart/mixed; boundary="${boundary}"`,
    '',
    ...written.flatMap((part) => [`--${boundary}`, part]),
    `--${boundary}--`,
    '',
  ].join('\n');
}

const headerValue = (lines: string[], name: string): string | undefined =>
  lines
    .find((line) => line.toLowerCase().startsWith(`${name}:`))
    ?.slice(name.length + 1)
    .trim();

const MAX_UNPACKED_BYTES = 1024 * 1024;

/** Nothing for bytes that are neither text nor gzipped text. */
export function textIn(bytes: Buffer): string | undefined {
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  try {
    const plain = isGzip ? gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }) : bytes;
    return new TextDecoder('utf-8', { fatal: true }).decode(plain);
  } catch {
    return undefined;
  }
}

function bytesOf(body: string, encoding = ''): Buffer {
  if (/^base64$/i.test(encoding)) return Buffer.from(body, 'base64');
  if (!/^quoted-printable$/i.test(encoding)) return Buffer.from(body);
  const unwrapped = Buffer.from(body.replace(/=[ \t]*\n/g, '')).toString('latin1');
  return Buffer.from(
    unwrapped.replace(/=([0-9A-F]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  );
}

function readPart(text: string): Part {
  const [head = '', ...rest] = text.split(/^\n|\n\n/);
  const lines = head.replace(/\n[ \t]+/g, ' ').split('\n');
  const bytes = bytesOf(rest.join('\n\n'), headerValue(lines, 'content-transfer-encoding'));
  const body = textIn(bytes);
  const name = /filename="?([^";]+)/i.exec(headerValue(lines, 'content-disposition') ?? '')?.[1];
  return {
    type: headerValue(lines, 'content-type') ?? 'text/plain',
    ...(body === undefined ? { body: '', bytes } : { body }),
    // As cloud-init cleans it.
    filename: name?.replaceAll('/', '_').replace(/[^\w.()-]/g, ''),
    headers: lines.filter((line) => /^(merge-type|x-merge-type|launch-index):/i.test(line)),
  };
}

function partsWithin({ type, body }: Part): Part[] | undefined {
  const boundary = /^multipart\/.*?boundary="?([^";]+)/i.exec(type)?.[1];
  if (!boundary) return undefined;
  const [content = ''] = `\n${body}`.split(`\n--${boundary}--`);
  const sections = content.split(`\n--${boundary}`).slice(1);
  const parts = sections.map((section) => readPart(section.replace(/^[ \t]*\n/, '')));
  return parts.length > 0 ? parts.flatMap((part) => partsWithin(part) ?? part) : undefined;
}

/** The parts of a multipart document, nested ones included, or nothing when the text is not one. */
export const readMultipart = (text: string): Part[] | undefined =>
  partsWithin(readPart(text.replaceAll('\r\n', '\n').trimStart()));
