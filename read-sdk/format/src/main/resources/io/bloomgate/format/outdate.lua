-- Notes the time of an invalidation in a partition, for loads from older snapshots. Given a cache, it also clears all
-- of that cache's entries and leases there.
-- KEYS: for a cache with no filter, its state; or a filter's state, and a row of its partition.
-- ARGV: with no filter, for how many ms to keep the note; with a filter the cache, its new era, and perhaps the feed
--       and the message for near caches.
-- Returns: ok.
redis.call('HDEL', KEYS[#KEYS], '') -- a delete first, so that a full Redis takes the rest
if not KEYS[2] then
  redis.call('HSET', KEYS[1], 'invalidated', '' .. now())
  redis.call('PEXPIRE', KEYS[1], ARGV[1])
elseif state_of(KEYS[1]).era then
  redis.call('HSET', KEYS[1], 'invalidated', '' .. now(), 'era:' .. ARGV[1], ARGV[2])
end
if ARGV[3] then
  redis.call('PUBLISH', ARGV[3], ARGV[4])
end
return {'ok'}
