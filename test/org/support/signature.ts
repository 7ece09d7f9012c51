import { createHash, createHmac } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

export const credentials = { accessKeyId: 'AKIDEXAMPLE', secretAccessKey: 'secret', sessionToken: 'token' };
const sha256 = (value: string) => createHash('sha256').update(value).digest('hex');
const encode = (value: string) => encodeURIComponent(value).replaceAll('*', '%2A');

/** Signature Version 4 worked out from what arrived, without the SDK. */
export function isSigned(
  { method, url = '', headers }: IncomingMessage,
  body: string,
  service = 'eu-west-1/execute-api',
) {
  const [, scope = '', signed = '', signature] =
    /AKIDEXAMPLE\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization ?? '') ?? [];
  const { pathname, searchParams } = new URL(url, 'http://localhost');
  const query = [...searchParams].map(([name, value]) => `${encode(name)}=${encode(value)}`).sort();
  const lines = signed.split(';').map((name) => `${name}:${headers[name]}\n`);
  const canonical = [
    method,
    pathname.split('/').map(encode).join('/'),
    query.join('&'),
    lines.join(''),
    signed,
    sha256(body),
  ];
  const toSign = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical.join('\n'))].join('\n');
  const sign = (key: Buffer, part: string) => createHmac('sha256', key).update(part).digest();
  const expected = [...scope.split('/'), toSign].reduce(sign, Buffer.from('AWS4secret')).toString('hex');
  return scope.endsWith(`/${service}/aws4_request`) && signature === expected;
}
