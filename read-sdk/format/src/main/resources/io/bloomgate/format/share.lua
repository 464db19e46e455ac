-- Keeps a collation's weights where readers fetch them. With no weights given, it only checks that they are there.
-- KEYS: weights.
-- ARGV: their digest, the weights.
-- Returns: ok | missing.
if ARGV[2] then
  redis.call('HSET', KEYS[1], 'digest', ARGV[1], 'weights', ARGV[2])
end
return {redis.call('HGET', KEYS[1], 'digest') == ARGV[1] and 'ok' or 'missing'}
