// A ledger has one root, and shards whose keys each share a hash slot.
//   The root's hash: format, epoch, clearing, the counts of commits begun and finished, and for each head its
//     latest commit (`seq:NAME`) and its value as of the latest finished one (`head:NAME`).
//   The journal: the commits that are begun and not finished, by number.
//   A shard's state: epoch, the count of commits applied, and the latest of each writer (`last:NAME`).
//   A shard's register: the names of its tables' keys.
// Redis does not roll a script back, so every check comes before the first write.
import { LONGEST_LIST } from '../../../matching/blocking/postings.js';
import { ID_BYTES } from '../../../matching/stored/index.js';
import { EDIT, PAGE_ITEMS } from './edits.js';

const SAME_EPOCH = `
if redis.call('HGET', KEYS[1], 'epoch') ~= ARGV[1] then return redis.error_reply('BEHIND') end
`;

/** KEYS: root, journal. ARGV: epoch, each head's latest commit as JSON, the commit. Returns its number, or 0. */
export const BEGIN = `${SAME_EPOCH}
local heads = cjson.decode(ARGV[2])
for name, seq in pairs(heads) do
  if tonumber(redis.call('HGET', KEYS[1], 'seq:' .. name) or 0) ~= seq then return 0 end
end
local seq = redis.call('HINCRBY', KEYS[1], 'begun', 1)
redis.call('HSET', KEYS[2], seq, ARGV[3])
for name in pairs(heads) do redis.call('HSET', KEYS[1], 'seq:' .. name, seq) end
return seq
`;

/** KEYS: root, journal. ARGV: epoch, the commit's number, then fields of the root and their values. */
export const FINISH = `${SAME_EPOCH}
if redis.call('HDEL', KEYS[2], ARGV[2]) == 0 then return 0 end
redis.call('HINCRBY', KEYS[1], 'finished', 1)
return redis.call('HSET', KEYS[1], unpack(ARGV, 3))
`;

/** KEYS: root, journal. ARGV: the epoch to end, the next, the format. Does nothing if another has ended it. */
export const RENEW = `
if (redis.call('HGET', KEYS[1], 'epoch') or '') ~= ARGV[1] then return 0 end
redis.call('UNLINK', KEYS[1], KEYS[2])
return redis.call('HSET', KEYS[1], 'epoch', ARGV[2], 'format', ARGV[3], 'clearing', 1, 'begun', 0, 'finished', 0)
`;

/** KEYS: root. ARGV: epoch. */
export const CLEARED = `${SAME_EPOCH}
return redis.call('HDEL', KEYS[1], 'clearing')
`;

/** KEYS: state, register, every table. ARGV: the new epoch. Returns 0 if a table has been added meanwhile. */
export const CLEAR = `
if redis.call('HGET', KEYS[1], 'epoch') == ARGV[1] then return 1 end
if redis.call('SCARD', KEYS[2]) ~= #KEYS - 2 then return 0 end
for at = 1, #KEYS do redis.call('UNLINK', KEYS[at]) end
redis.call('HSET', KEYS[1], 'epoch', ARGV[1], 'applied', 0)
return 1
`;

/** KEYS: a table. ARGV: the most members to give, then prefixes. Returns for each its count and its members. */
export const MEMBERS = `
local reply, most = {}, tonumber(ARGV[1])
for at = 2, #ARGV do
  local from, to = '[' .. ARGV[at], '(' .. ARGV[at] .. '\\255'
  local members = redis.call('ZRANGEBYLEX', KEYS[1], from, to, 'LIMIT', 0, most)
  reply[at - 1] = { #members ~= most and #members or redis.call('ZLEXCOUNT', KEYS[1], from, to), members }
end
return reply
`;

/** A list's field holds its count, whether it is listed, and the items that fill no page. `KEY:N` holds page N. */
const RELIST = `
local function without(items, id, width)
  local at = string.find(items, id, 1, true)
  while at and (at - 1) % width ~= 0 do at = string.find(items, id, at + 1, true) end
  return at and sub(items, 1, at - 1) .. sub(items, at + width)
end

local function relist(name, key, width, change, gone, new)
  local count, listed, rest = 0, 1, ''
  local held = call('HGET', name, key)
  if held then
    count, listed = decode('>i4B', held)
    -- Most changes only add to a list's last page.
    if listed == 1 and width > 0 and gone == '' and count % ${PAGE_ITEMS} + change < ${PAGE_ITEMS} and count + change <= ${LONGEST_LIST} then
      return call('HSET', name, key, encode('>i4B', count + change, 1) .. sub(held, 6) .. new)
    end
    rest = sub(held, 6)
  end
  local pages = listed * math.floor(count / ${PAGE_ITEMS})
  count = count + change
  if width == 0 or count > ${LONGEST_LIST} then
    for page = 0, pages - 1 do call('HDEL', name, key .. ':' .. page) end
    listed, rest = 0, ''
  end
  if listed == 1 then
    for at = 1, #gone, ${ID_BYTES} do
      if rest == '' and pages > 0 then
        pages = pages - 1
        rest = call('HGET', name, key .. ':' .. pages) or ''
        call('HDEL', name, key .. ':' .. pages)
      end
      local id = sub(gone, at, at + ${ID_BYTES - 1})
      local left = without(rest, id, width)
      -- Most cookies that change came lately, and so are on the last pages.
      for page = left and -1 or pages - 1, 0, -1 do
        local others = without(call('HGET', name, key .. ':' .. page) or '', id, width)
        if others then
          call('HSET', name, key .. ':' .. page, others .. sub(rest, -width))
          left = sub(rest, 1, -width - 1)
          break
        end
      end
      rest = left or rest
    end
    rest = rest .. new
    while #rest >= ${PAGE_ITEMS} * width do
      call('HSET', name, key .. ':' .. pages, sub(rest, 1, ${PAGE_ITEMS} * width))
      rest, pages = sub(rest, ${PAGE_ITEMS} * width + 1), pages + 1
    end
    count = pages * ${PAGE_ITEMS} + #rest / width
  end
  if count > 0 then call('HSET', name, key, encode('>i4B', count, listed) .. rest) else call('HDEL', name, key) end
end
`;

/**
 * KEYS: state, register, the tables that the edits name.
 * ARGV: epoch, the commit's writer and number (0 for an amendment), the edits as `Edits` packs them.
 */
export const APPLY = `${SAME_EPOCH}
local call, sub, encode, decode = redis.call, string.sub, struct.pack, struct.unpack
${RELIST}
if ARGV[3] ~= '0' then
  if tonumber(call('HGET', KEYS[1], 'last:' .. ARGV[2]) or 0) >= tonumber(ARGV[3]) then return 0 end
  call('HSET', KEYS[1], 'last:' .. ARGV[2], ARGV[3])
  call('HINCRBY', KEYS[1], 'applied', 1)
  for at = 3, #KEYS do call('SADD', KEYS[2], KEYS[at]) end
end
local edits, at = ARGV[4], 1
while at <= #edits do
  local kind, index, field, value, other
  kind, index, at = decode('>BI4', edits, at)
  local name = KEYS[index + 3]
  if kind == ${EDIT.relist} then
    local width, change
    field, width, change, other, value, at = decode('>Bc0I4i4I4c0I4c0', edits, at)
    relist(name, field, width, change, other, value)
  else
    field, value, other, at = decode('>I4c0I4c0I4c0', edits, at)
    if kind == ${EDIT.put} then call('HSET', name, field, value)
    elseif kind == ${EDIT.delete} then call('HDEL', name, field)
    elseif kind == ${EDIT.add} then call('ZADD', name, 0, field)
    elseif kind == ${EDIT.remove} then call('ZREM', name, field)
    elseif kind == ${EDIT.drop} then
      call('UNLINK', name)
      call('SREM', KEYS[2], name)
    else
      local held = call('HGET', name, field)
      if held and sub(held, 1, #other) == other then
        if kind == ${EDIT.replaceIf} then call('HSET', name, field, value) else call('HDEL', name, field) end
      end
    end
  end
end
return 1
`;
