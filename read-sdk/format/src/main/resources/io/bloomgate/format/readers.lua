-- Reads the mark for a daemon's round, with the readers that must confirm it.
-- KEYS: marks.
-- Returns: none | ok, id, mark, whether any write has been announced, then each reader that holds a lease.
local f = redis.call('HMGET', KEYS[1], 'id', 'mark', 'used')
if not f[1] then
  return {'none'}
end
return {'ok', f[1], f[2], f[3] or '', unpack((lease_holders(KEYS[1])))}
