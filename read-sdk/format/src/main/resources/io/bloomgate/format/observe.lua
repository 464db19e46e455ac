-- Reads what a new leader needs to take a partition over.
-- KEYS: state.
-- Returns: ok, stamp, checkpoint.
local state = state_of(KEYS[1])
return {'ok', stamp_of(state), state.checkpoint}
