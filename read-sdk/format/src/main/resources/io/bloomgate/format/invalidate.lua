-- Drops one cache's entries for a key, under every spelling, and their leases.
-- KEYS: row; with a filter also state.
-- ARGV: what the cache's slots begin with, key encoding; with a filter also the feed, the message for near caches.
-- Returns: ok | rekeyed, key encoding.
local state = state_of(KEYS[2])
if rekeyed(state, ARGV[2]) then
  return {'rekeyed', state.keys}
end
for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
  if string.sub(field, 3, 2 + #ARGV[1]) == ARGV[1] then
    redis.call('HDEL', KEYS[1], field)
  end
end
if state.epoch ~= '' then
  -- What has changed may not be in the filter's tables, so only time can tell when the replicas have it.
  redis.call('HDEL', KEYS[1], '') -- a delete first, so that a full Redis takes the rest
  redis.call('HSET', KEYS[2], 'invalidated', '' .. now())
end
if ARGV[3] then
  redis.call('PUBLISH', ARGV[3], ARGV[4])
end
return {'ok'}
