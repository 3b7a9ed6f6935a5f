import { z } from 'zod';
import { list, toggle } from '../fields.js';
import type { SettingsOf } from '../load.js';

export const redisSettings = {
  redisUrl: z
    .url({
      protocol: /^rediss?$/,
      hostname: /./,
      error: 'expected redis://[user:password@]host:port[/database]',
    })
    .default('redis://127.0.0.1:6379')
    .describe('Redis, as redis://[user:password@]host:port[/database], or rediss:// for TLS'),
  redisPassword: z.string().optional().describe('Redis password, if it is not in the URL'),
  redisCaFile: z.string().optional().describe("PEM file of the authority that signed Redis's certificate"),
  redisCluster: toggle.default(false).describe('The URL names one node of a Redis Cluster'),
  redisSentinels: list
    .pipe(z.array(z.string().regex(/^[\w.-]+:\d{1,5}$/, 'expected host:port')).min(1))
    .optional()
    .describe("Sentinels, as host:port, separated by commas. They replace the URL's host and port"),
  redisSentinelMaster: z
    .string()
    .default('mymaster')
    .describe('The name by which the Sentinels know the master'),
  redisSentinelPassword: z.string().optional().describe("The Sentinels' own password"),
};

export type RedisSettings = SettingsOf<typeof redisSettings>;
