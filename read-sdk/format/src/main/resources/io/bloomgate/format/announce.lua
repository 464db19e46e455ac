-- Tells other readers that this one has written to the database.
-- KEYS: writes.
-- ARGV: a token that is never used twice, for how many ms to keep it.
-- Returns: ok.
redis.call('HDEL', KEYS[1], '') -- a delete first, so that a full Redis takes the rest
redis.call('HSET', KEYS[1], 'last', ARGV[1])
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return {'ok'}
