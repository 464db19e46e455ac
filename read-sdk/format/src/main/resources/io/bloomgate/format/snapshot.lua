-- Reads a segment for a reader's copy of the filter, or for a daemon that takes the bits over.
-- KEYS: state, segment.
-- Returns: ok, epoch, counter, shape, bits, checkpoint, generation, build (or '' if the bits may lack a key) | missing.
local state = state_of(KEYS[1])
local bits = state.shape and redis.call('GET', KEYS[2])
if not bits then
  return {'missing'}
end
return {'ok', state.epoch, state.counter, state.shape, bits, state.checkpoint, state.generation,
  build_if_whole(KEYS[1], state)}
