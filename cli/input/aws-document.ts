import { plainValue, type SourceNode } from './source-node.ts';

/** Members of AWS's shapes that are text though they look like numbers. */
const TEXT_KEY = /^(account|OwnerId|version|Key|Value)$|[aA]ccountId$/;

/** Their `Value` is a flag, where a tag's is text. */
const ATTRIBUTE_KEY = /^EnableDns/;

/** A world or an event, with unquoted account ids and versions as they were written. */
export function awsDocumentOf(node: SourceNode, key = ''): unknown {
  if (node.kind === 'scalar') return TEXT_KEY.test(key) && node.value !== null ? node.text : node.value;
  if (ATTRIBUTE_KEY.test(key)) return plainValue(node);
  if (node.kind === 'list') return node.items.map((item) => awsDocumentOf(item));
  return Object.fromEntries([...node.entries].map(([name, item]) => [name, awsDocumentOf(item, name)]));
}
