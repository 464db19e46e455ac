-- Reads the mark, which each announcement raises, and takes, renews or gives up a reader's lease.
-- KEYS: marks.
-- ARGV: an id for the key if it is new, whether to raise the mark, the highest mark that the caller has seen, whether
--       it knows of any announced write, the reader, 'hold', 'release' or '', the lease in ms, the daemons' channel,
--       the message for a raised mark, and the one for a lease that is given up.
-- Returns: ok, id, mark, whether any write has been announced, ms until all leases have lapsed, whether one was given.
local MAX_FIELDS, LIFE_MILLIS = 4096, 86400000
local key, reader, ends = KEYS[1], 'r:' .. ARGV[5], now() + ARGV[7]

-- A delete first, so that a full Redis takes the rest, and one that has become a replica refuses.
redis.call('HDEL', key, '')
local f = redis.call('HMGET', key, 'id', 'mark', 'used', 'leased', reader)
local id, mark, used, leased = f[1], tonumber(f[2] or 0), f[3] or '', tonumber(f[4] or 0)
if not id then
  -- The key may have been lost with its leases. Reader 0 stands in for them.
  id, leased = ARGV[1], ends
  redis.call('HSET', key, 'id', id, 'leased', '' .. ends, 'r:0', '' .. ends)
end
if ARGV[4] ~= '' and used == '' then
  used = '1'
  redis.call('HSET', key, 'used', used)
end

local seen = tonumber(ARGV[3])
local raises = ARGV[2] ~= '' or not f[2] or mark < seen
if raises then
  -- It keeps up with the clock, so that it passes any marks that a failover has lost.
  mark = math.max(mark + 1, seen + 1, now() * 10)
  redis.call('HSET', key, 'mark', '' .. mark)
  redis.call('PUBLISH', ARGV[8], ARGV[9])
end

local holds = ARGV[6] == 'hold' and (f[5] or redis.call('HLEN', key) < MAX_FIELDS)
if holds then
  leased = math.max(leased, ends)
  redis.call('HSET', key, reader, '' .. ends, 'leased', '' .. leased)
elseif ARGV[6] == 'release' and f[5] then
  redis.call('HDEL', key, reader)
  leased = select(2, lease_holders(key))
  redis.call('HSET', key, 'leased', '' .. leased)
  redis.call('PUBLISH', ARGV[8], ARGV[10])
end
if raises or holds then
  redis.call('PEXPIRE', key, LIFE_MILLIS)
end
return {'ok', id, '' .. mark, used, '' .. math.max(0, leased + 1 - now()), holds and '1' or ''}
