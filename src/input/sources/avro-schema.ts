// Registries and Java's Avro accept schemas that avsc refuses. What they differ on has no bearing on the bytes,
// so a writer's schema is cut down to what decoding needs.
import avro from 'avsc';

type Node = string | Node[] | Definition;
interface Definition {
  type: Node;
  name?: string;
  namespace?: string | null;
  fields?: { name: string; type: Node }[];
  symbols?: string[];
  items?: Node;
  values?: Node;
  size?: number;
  scale?: number;
  logicalType?: string;
}

const DEFINED = new Set(['record', 'error', 'enum', 'fixed', 'array', 'map']);
const PRIMITIVE = new Set(['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string']);

/** Writes what avsc does not take in a name, such as a hyphen, as its code. */
const spell = (name: string): string => name.replace(/^\d|\W/g, (sign) => `_u${sign.charCodeAt(0)}_`);
const spellPath = (path: string): string => path.split('.').map(spell).join('.');
const unspell = (name: string): string =>
  name.replace(/_u(\d+)_/g, (_, code: string) => String.fromCharCode(Number(code)));

/** Gives fields and symbols their own names back. */
export class Respelled extends avro.types.LogicalType {
  override _fromValue(value: string | object): string | object {
    if (typeof value === 'string') return unspell(value);
    return Object.fromEntries(Object.entries(value).map(([name, field]) => [unspell(name), field]));
  }

  /** Nothing is written with this type. */
  override _toValue(): undefined {
    return undefined;
  }
}

function cutDown(node: Node): Node {
  if (typeof node === 'string') return spellPath(node);
  if (Array.isArray(node)) return node.map(cutDown);
  const { type, name, namespace, fields, symbols, items, values, size, scale, logicalType } = node;
  if (typeof type === 'string' && PRIMITIVE.has(type) && logicalType) return { type, logicalType, scale };
  if (typeof type !== 'string' || !DEFINED.has(type)) return cutDown(type);
  const names = symbols ?? fields?.map((field) => field.name) ?? [];
  return {
    type,
    name: items || values ? undefined : name && spellPath(name),
    namespace: namespace == null ? undefined : spellPath(namespace),
    fields: fields?.map((field) => ({ name: spell(field.name), type: cutDown(field.type) })),
    symbols: symbols?.map(spell),
    items: items && cutDown(items),
    values: values && cutDown(values),
    size,
    scale,
    logicalType: names.some((one) => spell(one) !== one) ? 'respelled' : logicalType,
  };
}

/** The schema without defaults, aliases and orders, and with names that avsc takes. */
export function forDecoding(schema: avro.Schema): avro.Schema {
  return cutDown(schema as Node) as avro.Schema;
}
