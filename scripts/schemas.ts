import { writeFileSync } from 'node:fs';
import { RELAY_TEMPLATE, relayTemplate } from './relay-template.ts';
import { requestDocuments } from './request-documents.ts';

for (const [path, content] of Object.entries(requestDocuments())) writeFileSync(path, content);
writeFileSync(RELAY_TEMPLATE, await relayTemplate());
