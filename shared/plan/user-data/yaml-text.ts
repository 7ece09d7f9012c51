import { Document, type Tags, visit } from 'yaml';

const asEscape = (character: string): string => `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, '0')}`;

const NOT_ASCII = /[^\n -~]/gu;

/** Go reads more forms as numbers than either version of YAML does, and a shell variable may turn into one. */
const MAY_BE_A_NUMBER = /^([-+]?[\d._]|\$|<<$|=$)/;

/** Otherwise the key `<<` is written bare, whatever its style. */
const withoutMerge = (tags: Tags): Tags =>
  tags.filter((tag) => typeof tag === 'string' || tag.tag !== 'tag:yaml.org,2002:merge');

/** YAML in plain ASCII for Go's parser, which follows YAML 1.1 and so would read a bare `on` or `no` as a boolean. */
export function yamlText(value: unknown): string {
  const document = new Document(value, {
    version: '1.1',
    aliasDuplicateObjects: false,
    merge: false,
    customTags: withoutMerge,
  });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value !== 'string') return;
      // Only a double-quoted string can hold an escape.
      if (MAY_BE_A_NUMBER.test(node.value) || node.value.search(NOT_ASCII) >= 0) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, directives: false }).replace(NOT_ASCII, asEscape);
}
