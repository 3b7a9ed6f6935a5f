// Each script works on one shard, whose keys share a hash slot. Redis does not roll a script back,
// so every check comes before the first write. All take:
//   KEYS[1] marks: how far each input partition is applied here
//   KEYS[2] arrivals: cookies, by when their last event arrived
//   KEYS[3] erased: digests of the cookies that may never return
//   KEYS[4...] profiles
//   ARGV[1] the marks that the caller last left, as JSON. If Redis has less, the reply is the error BEHIND.
import { STAMP_BYTES } from '../../profiles/codec.js';

const PRELUDE = `
for source, offset in pairs(cjson.decode(ARGV[1])) do
  local mark = redis.call('HGET', KEYS[1], source)
  if not mark or tonumber(mark) < tonumber(offset) then return redis.error_reply('BEHIND') end
end
local function cookieOf(key) return string.match(key, '^.-}:profile:(.*)$') end
local anyErased = redis.call('EXISTS', KEYS[3]) == 1
local function isErased(key)
  return anyErased and redis.call('SISMEMBER', KEYS[3], redis.sha1hex(cookieOf(key))) == 1
end
`;

/** Returns for each profile its bytes, or 0 if it is absent, or 1 if it is erased. */
export const READ = `${PRELUDE}
local reply = {}
for at = 4, #KEYS do
  reply[at - 3] = redis.call('GET', KEYS[at]) or (isErased(KEYS[at]) and 1 or 0)
end
return reply
`;

/**
 * Changes all of the profiles or, if one is no longer as it was read, none.
 *   ARGV[2] the marks to raise, as JSON
 *   ARGV[3] for each profile, two strings after 4-byte lengths: its stamp when it was read ('' if absent),
 *           and its new bytes, 'erase' or 'expire'. ioredis is slow with many arguments.
 * Returns 1, or 0 if nothing was changed.
 */
export const WRITE = `${PRELUDE}
local changes, position = {}, 1
for at = 4, #KEYS do
  local stamp, change
  stamp, change, position = struct.unpack('>I4c0I4c0', ARGV[3], position)
  changes[at] = change
  if change ~= 'erase' then
    if redis.call('GETRANGE', KEYS[at], 0, ${STAMP_BYTES - 1}) ~= stamp then return 0 end
    if stamp == '' and isErased(KEYS[at]) then return 0 end
  end
end
-- A full Redis refuses a script at its first write, unless that frees memory: so erasure still works.
for at = 4, #KEYS do
  local key, change = KEYS[at], changes[at]
  if change == 'erase' then
    redis.call('DEL', key)
    redis.call('ZREM', KEYS[2], cookieOf(key))
    redis.call('SADD', KEYS[3], redis.sha1hex(cookieOf(key)))
  elseif change == 'expire' then
    -- It stays in arrivals until its tombstone is published.
    redis.call('DEL', key)
  else
    redis.call('SET', key, change)
    redis.call('ZADD', KEYS[2], (struct.unpack('>d', change, 2)), cookieOf(key))
  end
end
for source, offset in pairs(cjson.decode(ARGV[2])) do
  local mark = redis.call('HGET', KEYS[1], source)
  if not mark or tonumber(mark) < tonumber(offset) then redis.call('HSET', KEYS[1], source, offset) end
end
return 1
`;

/**
 *   ARGV[2] for each profile, a stamp after a 4-byte length ('' if absent)
 * Returns the places, from 0, of the profiles that now have another.
 */
export const COMPARE = `${PRELUDE}
local reply, position = {}, 1
for at = 4, #KEYS do
  local stamp
  stamp, position = struct.unpack('>I4c0', ARGV[2], position)
  if redis.call('GETRANGE', KEYS[at], 0, ${STAMP_BYTES - 1}) ~= stamp then reply[#reply + 1] = at - 4 end
end
return reply
`;

/** Takes expired cookies out of arrivals, except those that have since returned. */
export const UNLIST = `${PRELUDE}
for at = 4, #KEYS do
  if redis.call('EXISTS', KEYS[at]) == 0 then redis.call('ZREM', KEYS[2], cookieOf(KEYS[at])) end
end
return 0
`;
