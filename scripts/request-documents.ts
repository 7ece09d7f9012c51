import * as z from 'zod';
import { API_LIMITS } from '../shared/spec/api-limits.ts';
import { MOST_PROBLEMS } from '../shared/spec/request/checking/limits.ts';
import { nodeGroupSchema } from '../shared/spec/request/node-group.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const INTRODUCTION = `<!-- Generated from shared/spec/request/ by \`npm run schemas\` -->

# The request

A request describes one node group, in YAML or JSON. A field either takes effect for the group's type and image family,
or is refused.

\`\`\`yaml
# yaml-language-server: $schema=node_modules/nodeyard/schemas/node-group.schema.json
apiVersion: nodeyard/v1
kind: NodeGroup
name: workers
cluster: { name: ml, region: us-east-1 }
instanceTypes: [m6i.large]
size: { min: 1, desired: 2, max: 4 }
\`\`\`

The first line gives an editor completion and checking from [the JSON Schema](../schemas/node-group.schema.json).
[User data](user-data.md) and [kubeadm](kubeadm.md) have pages of their own.

## How values are read

| Written | Read as |
|---|---|
| \`100\`, \`100Gi\`, \`100GiB\` | 100 GiB. \`100G\` and \`100GB\` are refused as ambiguous |
| \`90\`, \`15m\`, \`1h30m\`, \`7d\` | seconds |
| \`true\` or \`4711\` as a label, tag or taint value | text |
| \`NoSchedule\`, \`NO_SCHEDULE\` | the same effect |
| a field with nothing after its colon | unset |
| \`\${VARIABLE}\`, \`<placeholder>\`, \`cr-xxxx\` | refused, but left alone in \`userData\`, \`kubelet.config\`, \`iam.inlinePolicy\` and \`annotations\` |

## Problems

All problems that need no AWS call are listed at once, up to ${MOST_PROBLEMS}, each with a code and the field's path. No message
repeats a value from \`userData\`.

| Code | Means |
|---|---|
| \`UnknownField\`, \`MissingField\`, \`WrongType\`, \`InvalidChoice\`, \`OutOfRange\` | the field does not fit the tables below |
| \`InvalidName\`, \`InvalidId\`, \`InvalidLabel\`, \`InvalidTaint\`, \`InvalidTag\`, \`InvalidVolume\` and the like | AWS or Kubernetes would refuse the value |
| \`ReservedLabel\`, \`ReservedTag\`, \`ReservedKey\` | the name belongs to Kubernetes, AWS, nodeyard or JavaScript |
| \`MinAboveMax\`, \`DesiredOutOfBounds\`, \`ConflictingFields\`, \`DuplicateEntry\` | fields contradict each other |
| \`FieldNotApplicable\` | the field would have no effect on this group |
| \`UnexpandedVariable\`, \`PlaceholderValue\` | a template was not filled in |
| \`RequestTooLarge\`, \`RequestTooDeep\` | over ${API_LIMITS.requestBytes / 1024} KiB as JSON, or over ${API_LIMITS.nesting} levels of nesting |
`;

const TYPE_NAMES: Record<string, string> = { string: 'text', object: 'mapping' };

/** Its fields are nodeadm's, which has a reference of its own. */
const NOT_EXPANDED = 'userData.nodeConfig';

const formsOf = (schema: JsonSchema): JsonSchema[] => (schema.anyOf ?? schema.oneOf)?.flatMap(formsOf) ?? [schema];

const itemsOf = (form: JsonSchema): JsonSchema | undefined =>
  typeof form.items === 'object' && !Array.isArray(form.items) ? form.items : undefined;

function rangeOf({ minimum, maximum = Number.MAX_SAFE_INTEGER }: JsonSchema): string {
  if (minimum === undefined || minimum === Number.MIN_SAFE_INTEGER) return '';
  return maximum === Number.MAX_SAFE_INTEGER ? ` from ${minimum}` : ` ${minimum} to ${maximum}`;
}

function typeOf(forms: JsonSchema[]): string {
  const names = forms.flatMap((form) => {
    const choices = form.enum ?? (form.const === undefined ? undefined : [form.const]);
    if (choices) return choices.map((choice) => `\`${choice}\``);
    const items = itemsOf(form);
    if (items) return `list of ${typeOf(formsOf(items))}`;
    return `${TYPE_NAMES[String(form.type)] ?? form.type}${rangeOf(form)}`;
  });
  return [...new Set(names)].join(', ');
}

interface Field {
  path: string;
  /** One per form of the parent that has this field. */
  schemas: JsonSchema[];
  isRequired: boolean;
}

function fieldsIn(schema: JsonSchema, prefix: string): Field[] {
  const forms = formsOf(schema);
  const names = new Set(forms.flatMap((form) => Object.keys(form.properties ?? {})));
  return [...names].map((name) => ({
    path: prefix + name,
    schemas: forms.map((form) => form.properties?.[name]).filter((field) => typeof field === 'object'),
    isRequired: forms.some((form) => form.required?.includes(name)),
  }));
}

function descendantsOf({ path, schemas }: Field): Field[] {
  if (path === NOT_EXPANDED) return [];
  const children = schemas.flatMap((schema) => {
    const items = itemsOf(schema);
    return items ? fieldsIn(items, `${path}[].`) : fieldsIn(schema, `${path}.`);
  });
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

function meaningOf({ schemas, isRequired }: Field): string {
  const fallback = schemas[0]?.default;
  const sentences = [
    ...new Set(schemas.map(({ description }) => description)),
    ...(fallback === undefined || typeof fallback === 'object' ? [] : [`Default: \`${fallback}\`.`]),
    ...(isRequired ? ['Required.'] : []),
  ];
  return sentences.join(' ');
}

function table(fields: Field[]): string {
  const rows = fields.map(
    (field) => `| \`${field.path}\` | ${typeOf(field.schemas.flatMap(formsOf))} | ${meaningOf(field)} |`,
  );
  return ['| Field | Type | Meaning |', '|---|---|---|', ...rows].join('\n');
}

function reference(schema: JsonSchema): string {
  const topLevel = fieldsIn(schema, '');
  const sections = topLevel.flatMap((field) => {
    const fields = descendantsOf(field);
    return fields.length > 0 ? [`### \`${field.path}\`\n\n${table(fields)}`] : [];
  });
  return `${[INTRODUCTION, `## Fields\n\n${table(topLevel)}\n`].join('\n')}\n${sections.join('\n\n')}\n`;
}

/** The files that are generated from the request's schema, by path. */
export function requestDocuments(): Record<string, string> {
  const schema = {
    title: 'nodeyard NodeGroup',
    ...z.toJSONSchema(nodeGroupSchema, { io: 'input', target: 'draft-7' }),
  };
  return {
    'schemas/node-group.schema.json': `${JSON.stringify(schema, null, 2)}\n`,
    'docs/request.md': reference(schema),
  };
}
