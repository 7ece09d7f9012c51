import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { groupRequestSchema } from '../shared/spec/api-fleet.ts';
import {
  accountVendedSchema,
  controlTowerSchema,
  envelopeSchema,
  groupRequestedSchema,
  organizationsSchema,
} from '../shared/spec/events-in.ts';
import { EVENT_SOURCE, eventsOut } from '../shared/spec/events-out.ts';
import {
  lifecycleActionSchema,
  rebalanceRecommendationSchema,
  scheduledChangeSchema,
  spotWarningSchema,
} from '../shared/spec/node-events.ts';
import { operatorConfigSchema } from '../shared/spec/operator-config.ts';
import { capacityEventSchema } from '../shared/spec/rebalance.ts';
import { openApiDocument, REQUEST_SCHEMA } from './openapi.ts';

const fileNameOf = (detailType: string): string => detailType.replace(/([a-z]) ?([A-Z])/g, '$1-$2').toLowerCase();

const published = Object.entries(eventsOut).map(([type, detail]) => [
  fileNameOf(type),
  envelopeSchema.extend({ source: z.literal(EVENT_SOURCE), 'detail-type': z.literal(type), detail }),
]);

/** By the name of the sample in events/. */
export const eventSchemas: Record<string, z.ZodType> = {
  'control-tower-account-created': controlTowerSchema,
  'organizations-account-created': organizationsSchema,
  'account-vended': accountVendedSchema,
  'node-group-requested': groupRequestedSchema,
  'capacity-block-delivered': capacityEventSchema,
  'capacity-block-expiration-warning': capacityEventSchema,
  'capacity-interruption-warning': capacityEventSchema,
  'spot-interruption-warning': spotWarningSchema,
  'rebalance-recommendation': rebalanceRecommendationSchema,
  'lifecycle-action': lifecycleActionSchema,
  'scheduled-retirement': scheduledChangeSchema,
  ...Object.fromEntries(published),
};

const jsonSchemaOf = (schema: z.ZodType): object =>
  z.toJSONSchema(schema, {
    io: 'input',
    override({ zodSchema, jsonSchema }) {
      if (zodSchema === (groupRequestSchema as unknown)) jsonSchema.$ref = `../${REQUEST_SCHEMA}`;
    },
  });

/** Their text, by path from the root of the repository. */
export function apiSchemaFiles(): Record<string, string> {
  const events = Object.entries(eventSchemas).map(([name, schema]) => [
    `events/${name}.schema.json`,
    jsonSchemaOf(schema),
  ]);
  const documents = [
    ['docs/openapi.json', openApiDocument()],
    ['schemas/operator-config.schema.json', jsonSchemaOf(operatorConfigSchema)],
    ...events,
  ];
  return Object.fromEntries(documents.map(([path, document]) => [path, `${JSON.stringify(document, null, 2)}\n`]));
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of Object.entries(apiSchemaFiles())) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}
