-- Stores a value that no load gave, in a cache with no filter. The key's other entries and its leases go.
-- KEYS: row.
-- ARGV: slot, TTL in ms, payload, whether to keep a value that is there.
-- Returns: ok | value, label, payload, ms until a refresh is due, epoch, counter.
local row, slot = KEYS[1], ARGV[1]
local state = state_of(nil)
if ARGV[4] ~= '' then
  local kind, label, due_in = entry_of(row, slot, state)
  -- A value that follows tables may have ended, which only a reader can tell. Any value may be evicted, so it goes.
  if kind == 'value' and not string.find(label, '@%d+/') then
    return {'value', label, redis.call('HGET', row, 'v:' .. slot), due_in, state.epoch, state.counter}
  end
end

-- It is due only when it expires, since a refresh would replace it with a load's result.
-- The write comes before the deletes, so that a full Redis refuses it.
local expires = now() + ARGV[2]
redis.call('HSET', row, 'v:' .. slot, ARGV[3],
  'e:' .. slot, table.concat({'value', state.era, '' .. expires, '' .. expires, 'settled', '' .. now()}, ' '))
for _, field in ipairs(redis.call('HKEYS', row)) do
  if field ~= 'e:' .. slot and field ~= 'v:' .. slot then
    redis.call('HDEL', row, field)
  end
end
redis.call('PEXPIRE', row, ARGV[2])
return {'ok'}
