-- Reads a key's entry and its bits at one stamp. 'marker' is a cached "not found"; 'denied' is not in the filter.
-- KEYS: row; with a filter also state; with offsets also segment.
-- ARGV: slot, key encoding, label of a value to pass over ('*' for any), the shape that the offsets are for, and
--       the offsets, unless the reader knows that those bits are set.
-- Returns: value, label, payload, ms until a refresh is due, epoch, counter, era, time in ms
--          | denied, epoch, counter, mode | marker, the same, label, ms until it is due
--          | maybe, epoch, counter, era, time in ms
--          | unknown | unkept | reshaped, shape | rekeyed, key encoding.
local row, segment, slot = KEYS[1], KEYS[3], ARGV[1]
local state = state_of(KEYS[2], slot)
if rekeyed(state, ARGV[2]) then
  return {'rekeyed', state.keys}
end

local kind, label, due_in = entry_of(row, slot, state)
if kind == 'value' and label ~= ARGV[3] and ARGV[3] ~= '*' then
  return {'value', label, redis.call('HGET', row, 'v:' .. slot), due_in, state.epoch, state.counter, state.era, '' .. now()}
end
local undenied = kind == 'marker' and {'marker', state.epoch, state.counter, state.mode, label, due_in}
if KEYS[2] and not state.shape then
  return undenied or {state.epoch == '' and 'unkept' or 'unknown'}
end
if KEYS[2] and state.shape ~= ARGV[4] then
  return {'reshaped', state.shape}
end
for i = 5, #ARGV do
  if redis.call('GETBIT', segment, ARGV[i]) == 0 then
    if redis.call('EXISTS', segment) == 0 then
      return undenied or {'unknown'}
    end
    return {'denied', state.epoch, state.counter, state.mode}
  end
end
return undenied or {'maybe', state.epoch, state.counter, state.era, '' .. now()}
