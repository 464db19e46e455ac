-- Reads a segment for a reader's mirror.
-- KEYS: state, segment.
-- Returns: ok, epoch, counter, shape, bits | missing.
local state = state_of(KEYS[1])
local bits = state.shape and redis.call('GET', KEYS[2])
if not bits then
  return {'missing'}
end
return {'ok', state.epoch, state.counter, state.shape, bits}
