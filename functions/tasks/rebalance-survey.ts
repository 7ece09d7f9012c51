import { type SurveyInput, surveyBatch } from '../../shared/capacity/survey.ts';
import { lambda } from '../middleware.ts';

export const handler = lambda((input: SurveyInput, host) => surveyBatch(host, input));
