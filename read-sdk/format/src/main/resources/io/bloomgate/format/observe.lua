-- Reads what a new leader needs to take a partition over.
-- KEYS: state.
-- Returns: ok, stamp, checkpoint, mode.
local readable, state = pcall(state_of, KEYS[1])
if not readable then
  -- The claim will report it. Failing here would keep the stream from starting, for every filter.
  return {'ok', '', '', ''}
end
return {'ok', stamp_of(state), state.checkpoint, state.mode}
