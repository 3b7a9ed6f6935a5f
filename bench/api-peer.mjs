// The peer of bench/api.mjs: a bare Fastify route that does one Redis read. It tells its parent its URL.
import { fastify } from 'fastify';
import { Redis } from 'ioredis';

const redis = new Redis(process.argv[2]);
const app = fastify();
app.get('/bare', async ({ query }) => ({ cookieId: query.cookieId, value: await redis.get(query.cookieId) }));
process.once('disconnect', () => process.exit());
process.send(await app.listen({ host: '127.0.0.1', port: 0 }));
