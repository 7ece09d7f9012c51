import { applyRequested } from '../../shared/events/requested.ts';
import { eventTrigger } from '../event-trigger.ts';

export const handler = eventTrigger(applyRequested);
