import { Router } from '@aws-lambda-powertools/event-handler/http';
import type { APIGatewayProxyEvent, APIGatewayProxyResult, Context } from 'aws-lambda';
import { loadUnits } from '../../shared/access/units.ts';
import type { Host } from '../../shared/aws/host.ts';
import { Refusal } from '../../shared/spec/errors.ts';
import { problem } from '../../shared/spec/problem.ts';
import { logger } from '../middleware.ts';
import { plainEvent, sentPathOf } from './plain-event.ts';
import { problemResponse } from './problem-response.ts';
import { callerOf, correlationIdOf, readInput } from './read-call.ts';
import type { Reply } from './route.ts';
import { routes } from './routes.ts';

type ApiContext = Context & { host: Host };

/** What stands before our routes in the caller's URL: a stage, or a custom domain's base path. */
function basePathOf({ path, requestContext }: APIGatewayProxyEvent): string {
  const called = requestContext.path ?? '';
  return called.endsWith(path) ? called.slice(0, -path.length) : '';
}

function responseOf({ body, follow, generation }: Reply<unknown>, basePath: string): Response {
  const headers = {
    ...(follow && { location: basePath + follow }),
    ...(generation !== undefined && { etag: `"${generation}"` }),
  };
  return Response.json(body, { status: follow ? 202 : 200, headers });
}

const router = new Router({ logger });

router.use(async ({ reqCtx, next }) => {
  const event = reqCtx.event as APIGatewayProxyEvent;
  const correlationId = correlationIdOf(event, reqCtx.req);
  logger.appendKeys({ correlationId });
  await next();
  reqCtx.res.headers.set('x-correlation-id', correlationId);
  const caller = event.requestContext.identity.userArn;
  logger.info('Answered', {
    method: event.httpMethod,
    path: sentPathOf(event),
    status: reqCtx.res.status,
    caller,
    correlationId,
  });
});

for (const route of routes) {
  router.route(
    async ({ event: proxyEvent, context, req, params }) => {
      const event = proxyEvent as APIGatewayProxyEvent;
      const correlationId = correlationIdOf(event, req);
      try {
        const { host } = context as ApiContext;
        const call = { host, caller: callerOf(event), correlationId, params, ...(await readInput(route, req)) };
        await loadUnits(host, call.caller);
        return responseOf(await route.handle(call), basePathOf(event));
      } catch (error) {
        return problemResponse(error, correlationId);
      }
    },
    { method: route.method, path: route.path },
  );
}

router.notFound(async (_, { event, req }) => {
  const message = `There is no ${req.method} ${sentPathOf(event as APIGatewayProxyEvent)}. docs/api.md lists the routes.`;
  return problemResponse(
    new Refusal('not-found', [problem('NoSuchRoute', '', message)]),
    correlationIdOf(event as APIGatewayProxyEvent, req),
  );
});

export function serve(event: APIGatewayProxyEvent, host: Host, context: Context): Promise<APIGatewayProxyResult> {
  const withHost: ApiContext = { ...context, host };
  return router.resolve(plainEvent(event), withHost);
}
