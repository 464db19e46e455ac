-- Extends a lease.
-- KEYS: row.
-- ARGV: slot, token, lease in ms.
-- Returns: ok | lost.
local holder, _, era = lease_of(KEYS[1], ARGV[1])
if holder ~= ARGV[2] then
  return {'lost'}
end
hold_lease(KEYS[1], ARGV[1], holder, ARGV[3], era)
keep_for(KEYS[1], ARGV[3])
return {'ok'}
