-- Reads a collation's weights.
-- KEYS: weights.
-- ARGV: their digest.
-- Returns: ok, weights.
local found = redis.call('HMGET', KEYS[1], 'digest', 'weights')
if found[1] ~= ARGV[1] then
  error('the weights of the collation are missing until the daemon puts them back')
end
return {'ok', found[2]}
