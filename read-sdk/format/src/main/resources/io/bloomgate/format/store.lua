-- Gives up a lease and, if it still held, writes back what was loaded under it.
-- KEYS: row; with a filter also state.
-- ARGV: slot, token, 'value', 'marker', 'nothing' or 'failed', TTL in ms,
--       and for the first two: for how many ms from the lease a value may live if it may predate a change, payload, the
--       time in ms at which it was loaded, 'replica' if one was read (or ''), the time in ms at which its snapshot
--       began (or any later one), and a mark that was made before its load began, with any dependencies after a '/'.
-- Returns: ok, epoch, counter, and for a value its label and the time in ms | lost.
local row, slot, kind, ttl = KEYS[1], ARGV[1], ARGV[3], tonumber(ARGV[4])
local holder, _, terms = lease_of(row, slot)
if holder ~= ARGV[2] then
  return {'lost'}
end
redis.call('HDEL', row, 'l:' .. slot)

local era, marker_era, settle, standing, leased_at = string.match(terms, '(%S+) (%S+) (%S+) (%S+) (%S+)')
local state = state_of(KEYS[2], slot)
if era ~= state.era then
  return {'lost'}
end
local ok = {'ok', state.epoch, state.counter}
local function label(of_kind, in_era)
  local time = now()
  local read_at = tonumber(ARGV[9]) < tonumber(leased_at) and ARGV[9] or leased_at
  return of_kind .. ' ' .. in_era .. ' ' .. (time + ttl) .. ' ' .. (time + math.ceil(ttl * 0.9))
      .. ' ' .. (ARGV[8] ~= '' and ARGV[8] or standing) .. '@' .. ARGV[10] .. ' ' .. read_at
end

if kind == 'failed' then
  return ok -- after a refresh that failed, the old value lives out its time
elseif kind == 'value' then
  -- A TTL counts from the load, however long this script took to get here.
  ttl = math.max(0, ttl - math.max(0, now() - ARGV[7]))
  if settle ~= '0' then
    ttl = math.max(0, math.min(ttl, leased_at + math.min(ARGV[5], settle) - now()))
  end
  ok[4], ok[5] = label('value', era), '' .. now()
  redis.call('HSET', row, 'e:' .. slot, ok[4], 'v:' .. slot, ARGV[6])
elseif kind == 'marker' and marker_era ~= 'none' then
  redis.call('HDEL', row, 'v:' .. slot)
  redis.call('HSET', row, 'e:' .. slot, label('marker', marker_era))
else
  redis.call('HDEL', row, 'e:' .. slot, 'v:' .. slot)
  return ok
end
keep_for(row, ttl)
return ok
