import Fastify from 'fastify';
import { z } from 'zod';
import { consoleRoutes } from '../../../shared/api/console-routes.ts';
import { nodeRoutes } from '../../../shared/api/routes.ts';
import { batchItem } from '../../../shared/api/transfers.ts';
import type { Server } from '../../../shared/http/server.ts';
import { limits } from '../../../shared/model/limits.ts';

export function addOpenApiRoute(server: Server): void {
  let document: Promise<object> | undefined;
  server.get('/openapi.json', () => {
    document ??= describeRoutes();
    return document;
  });
}

/** Builds the OpenAPI document when first asked for, on a server that never listens, so start-up is not slowed. */
async function describeRoutes(): Promise<object> {
  const { default: swagger } = await import('@fastify/swagger');
  const { jsonSchemaTransform, serializerCompiler, validatorCompiler } = await import('fastify-type-provider-zod');
  const model = Fastify().setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  await model.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'queuebank', description: 'Transfers between banks by queued transactions', version: '1' },
      servers: [{ url: '/' }],
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      // The empty entry makes the bearer token optional, since only a network started with a token requires one.
      security: [{}, { token: [] }],
    },
    transform: jsonSchemaTransform,
  });
  // The batch route's own schema accepts any item, since items are checked one by one. Document the real shape.
  const body = z.strictObject({ transfers: z.array(batchItem).max(limits.maxBatchTransfers) });
  const submitBatch = { ...nodeRoutes.submitBatch, schema: { ...nodeRoutes.submitBatch.schema, body } };
  const routes = { ...nodeRoutes, submitBatch, ...consoleRoutes };
  for (const [operationId, { schema, ...route }] of Object.entries(routes)) {
    model.route({ ...route, schema: { ...schema, operationId }, handler: () => undefined });
  }
  await model.ready();
  return model.swagger();
}
