-- Drops one cache's entry for a key, and voids its lease.
-- KEYS: row.
-- ARGV: slot.
-- Returns: ok.
redis.call('HDEL', KEYS[1], 'e:' .. ARGV[1], 'v:' .. ARGV[1], 'l:' .. ARGV[1])
return {'ok'}
