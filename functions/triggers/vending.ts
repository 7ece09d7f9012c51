import { vend } from '../../shared/vending/vend.ts';
import { eventTrigger } from '../event-trigger.ts';

export const handler = eventTrigger(vend);
