-- Takes the lease on a slot, unless an entry has been stored by now.
-- KEYS: row; with a filter also state, unsettled.
-- ARGV: slot, key encoding, label of a value to pass over ('*' for any), whether to pass over a "not found", token,
--       lease in ms, the key's hash, the high half of a leader's epochs, the time on its clock before which changes
--       are visible; if a replica may be read: the time before which they are replicated, how many ms ago that is at
--       most, and the epoch and counter of a fence.
-- Returns: value, label, payload, ms until a refresh is due, epoch, counter | marker | busy
--          | leased, terms | rekeyed, key encoding.
-- The terms are one string, with spaces between: the time in ms; 'unsettled', 'settled', or 'replica' if one may be
-- read; a value's era; a marker's era, or 'none' if none may be stored; a value's longest life in ms, or 0 for any.
local MAX_FIELDS, ORPHAN_STATE_MILLIS = 1024, 86400000
local row, unsettled, slot, token = KEYS[1], KEYS[3], ARGV[1], ARGV[5]
local state = state_of(KEYS[2], slot)
if rekeyed(state, ARGV[2]) then
  return {'rekeyed', state.keys}
end

-- Most rows that miss do not exist, which saves three reads.
local fields = redis.call('HLEN', row)
local kind, label, due_in, holder, ends
if fields > 0 then
  kind, label, due_in = entry_of(row, slot, state)
  holder, ends = lease_of(row, slot)
end
if kind == 'value' and label ~= ARGV[3] and ARGV[3] ~= '*' then
  return {'value', label, redis.call('HGET', row, 'v:' .. slot), due_in, state.epoch, state.counter}
end
if kind == 'marker' and ARGV[4] == '' then
  return {'marker'}
end
if holder and holder ~= token and tonumber(ends) > now() then
  return {'busy'}
end

-- Until a daemon comes, readers cache values under an era of their own. The daemon's claim replaces it.
if KEYS[2] and state.epoch == '' then
  if not state.era then
    state.era = token
    redis.call('HSET', KEYS[2], 'layout', LAYOUT, 'era', token)
  end
  redis.call('PEXPIRE', KEYS[2], ORPHAN_STATE_MILLIS)
end

-- Whether the replicas have every change of the key up to the fence, and have had time for the last invalidation.
local function is_replicated(changed)
  local f = redis.call('HMGET', KEYS[2], 'trimmed', 'invalidated')
  local replicated = tonumber(ARGV[10])
  return state.epoch == ARGV[12] and tonumber(state.counter) >= tonumber(ARGV[13])
    and changed < replicated and tonumber(f[1] or 0) <= replicated
    and (not f[2] or now() - f[2] > tonumber(ARGV[11]))
end

-- The visible time that the last write stored, for a reader that has heard none. It holds only within its epoch.
local function visible_at_last_write()
  local epoch, visible = string.match(redis.call('HGET', KEYS[2], 'visible') or '', '(%S+) (%S+)')
  return epoch == state.epoch and tonumber(visible) or 0
end

-- A change is in the binlog before a SELECT sees it, so a load that begins now may still find the old row.
local settle, standing, on_replica = '0', 'unsettled', false
if state.settle then
  local changed, same_clock = changed_at(unsettled, ARGV[7]), string.sub(state.epoch, 1, -9) == ARGV[8]
  if changed >= (same_clock and tonumber(ARGV[9]) or 0) and changed >= visible_at_last_write() then
    settle = state.settle
  else
    standing = 'settled'
    on_replica = same_clock and ARGV[10] and is_replicated(changed)
  end
end

if fields >= MAX_FIELDS then
  redis.call('DEL', row)
end
hold_lease(row, slot, token, ARGV[6], state.era)
if fields == 0 then
  redis.call('PEXPIRE', row, ARGV[6])
else
  keep_for(row, ARGV[6])
end
return {'leased', now() .. ' ' .. (on_replica and 'replica' or standing) .. ' ' .. state.era .. ' '
  .. (settle == '0' and state.marker_era or 'none') .. ' ' .. settle}
