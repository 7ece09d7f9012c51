import { createYard } from '../../support/yard.ts';
import { look } from './look.ts';

export * from './look.ts';

export const scene = async (options) => look(await createYard(options));
