import { z } from 'zod';
import { allSettings } from '../../dist/settings/catalogue.js';

const isSecret = (key) => /(Password|Secret|Tokens?)$/.test(key);

const named = (id, schema) => schema.meta({ id });
const kubernetesObject = named('kubernetesObject', z.looseObject({}));
const kubernetesList = named('kubernetesList', z.array(kubernetesObject));
const labels = named('labels', z.record(z.string(), z.string()));
const name = z.string().min(1);
const count = z.int().min(1).max(1000);

const disruptionBudget = z.strictObject({
  enabled: z.boolean(),
  maxUnavailable: z.union([z.int().min(0).max(1000), z.string().regex(/^\d+%$/)]),
});

const autoscaling = z.strictObject({
  enabled: z.boolean(),
  minReplicas: count,
  maxReplicas: count,
  target: z.number().min(1),
});

/** The chart's values. Names of settings come from the product's own catalogue, so a typo fails at install. */
export async function valuesSchema() {
  const keys = Object.keys(await allSettings()).filter((key) => key !== 'role');
  // The chart itself reads these, so they cannot come from a Secret.
  const read = { httpPort: z.int().min(1).max(65_535), shutdownTimeoutMs: z.int().min(100).max(3_600_000) };
  const withoutPassword = z.string().regex(/^[a-z]+:\/\/([^:@]*@)?[^@]*$/);
  const open = z.strictObject({
    ...Object.fromEntries(keys.filter((key) => !isSecret(key)).map((key) => [key, z.unknown()])),
    ...read,
    redisUrl: withoutPassword,
    schemaRegistryUrl: withoutPassword,
  });
  const settings = named('settings', open.partial()).describe(
    'Passwords, and URLs with one, go in `secrets`',
  );

  const role = {
    replicas: z.int().min(0).max(1000),
    resources: kubernetesObject,
    disruptionBudget,
    ...z
      .object({
        settings,
        env: kubernetesList,
        podAnnotations: labels,
        podLabels: labels,
        nodeSelector: labels,
        tolerations: kubernetesList,
        affinity: kubernetesObject,
        priorityClassName: name,
      })
      .partial().shape,
  };
  const scaledRole = named('scaledRole', z.strictObject({ ...role, autoscaling }));

  const values = z.strictObject({
    global: kubernetesObject.optional(),
    image: z.strictObject({
      repository: name,
      tag: z.string(),
      pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
      pullSecrets: z.array(z.strictObject({ name })),
    }),
    settings,
    secrets: z.partialRecord(
      z.enum(keys.filter((key) => !(key in read))),
      z.strictObject({ name, key: name }),
    ),
    volumes: kubernetesList,
    volumeMounts: kubernetesList,
    serviceAccount: z.strictObject({ existing: z.string(), annotations: labels }),
    podSecurityContext: kubernetesObject,
    securityContext: kubernetesObject,
    roles: z.strictObject({ ingest: scaledRole, trainer: z.strictObject(role), matcher: scaledRole }),
    autoscaling: z.strictObject({ prometheusUrl: z.string() }),
    monitoring: z.strictObject({
      serviceMonitor: z.strictObject({
        enabled: z.boolean(),
        interval: z.string().regex(/^\d+[sm]$/),
        labels,
      }),
      prometheusRule: z.strictObject({ enabled: z.boolean(), runbookUrl: name, labels }),
      dashboard: z.strictObject({ enabled: z.boolean(), labels }),
    }),
  });
  return z.toJSONSchema(values, { target: 'draft-7' });
}
