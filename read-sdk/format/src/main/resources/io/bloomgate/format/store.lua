-- Gives up a lease and, if it still held, writes back what was loaded under it.
-- KEYS: row; also state, if the holder must know that the era has not changed. An entry of an old era is ignored.
-- ARGV: slot, token, 'value', 'marker', 'nothing' or 'failed'; for the first two also the label and the ms until it
--       expires; for a value also the payload.
-- Returns: ok, and with a state its epoch and counter | lost.
local row, slot, kind = KEYS[1], ARGV[1], ARGV[3]
local holder, _, era = lease_of(row, slot)
if holder ~= ARGV[2] then
  return {'lost'}
end
redis.call('HDEL', row, 'l:' .. slot)

local state = KEYS[2] and state_of(KEYS[2], slot)
if state and era ~= state.era then
  return {'lost'}
end
-- After a refresh that has failed, the old value lives out its time.
if kind == 'value' then
  redis.call('HSET', row, 'e:' .. slot, ARGV[4], 'v:' .. slot, ARGV[6])
  keep_for(row, ARGV[5])
elseif kind == 'marker' then
  redis.call('HDEL', row, 'v:' .. slot)
  redis.call('HSET', row, 'e:' .. slot, ARGV[4])
  keep_for(row, ARGV[5])
elseif kind == 'nothing' then
  redis.call('HDEL', row, 'e:' .. slot, 'v:' .. slot)
end
return state and {'ok', state.epoch, state.counter} or {'ok'}
