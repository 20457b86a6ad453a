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

/** Built on first demand, on a server that never listens, so that starting up pays nothing for it. */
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
      // Only a network that was given a token asks for it.
      security: [{}, { token: [] }],
    },
    transform: jsonSchemaTransform,
  });
  // The node checks a batch's items one by one, so its route's own schema leaves them open.
  const body = z.strictObject({ transfers: z.array(batchItem).max(limits.maxBatchTransfers) });
  const submitBatch = { ...nodeRoutes.submitBatch, schema: { ...nodeRoutes.submitBatch.schema, body } };
  const routes = { ...nodeRoutes, submitBatch, ...consoleRoutes };
  for (const [operationId, { schema, ...route }] of Object.entries(routes)) {
    model.route({ ...route, schema: { ...schema, operationId }, handler: () => undefined });
  }
  await model.ready();
  return model.swagger();
}
