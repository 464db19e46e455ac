-- Applies changes to a partition and counts its stamp up. With no rows it only checks that Redis still has all of it.
-- KEYS: state, unsettled, the segments; then the changed rows, or else rested.
-- ARGV: epoch, acknowledged counter, new counter, whether to clear all entries, checkpoint (or ''), the daemon's time,
--       the time before which changes need not be listed, number of segments, bits for each key, mode,
--       whether whole segments follow, the build if the bits hold every key up to the checkpoint ('' if they may
--       not, '=' to leave that as it is), the time before which changes are visible, the kind of write, whether
--       deferred evictions remain after it, the replication id that the server must have (or ''); then those
--       segments, or else for each new key its segment's number and its offsets.
--       The kinds are 'evicts'; 'defers', which leaves the changed rows for later; 'resumes', which evicts such rows;
--       and 'rests', which has no changes and is the last for a while.
-- Returns: ok | moved, stamp | elsewhere.
local MAX_UNSETTLED, RESTED_MILLIS = 2048, '3600000'
local unsettled, clock, segments, hashes = KEYS[2], ARGV[6], tonumber(ARGV[8]), tonumber(ARGV[9])
local state, kind = state_of(KEYS[1]), ARGV[14]
if not in_order(state, ARGV[1], ARGV[2], ARGV[3])
    or redis.call('EXISTS', unpack(KEYS, 2, 2 + segments)) ~= 1 + segments then
  return {'moved', stamp_of(state)}
end
if ARGV[16] ~= '' and not string.find(redis.call('INFO', 'replication'), 'master_replid:' .. ARGV[16], 1, true) then
  return {'elsewhere'}
end

write_even_if_full(unsettled)
redis.call('ZREMRANGEBYSCORE', unsettled, '-inf', '(' .. ARGV[7])
local rows = #KEYS - 2 - segments
if kind == 'rests' then
  redis.call('SET', KEYS[#KEYS], ARGV[1] .. ':' .. ARGV[3], 'PX', RESTED_MILLIS)
  rows = 0
elseif rows > 0 then
  redis.call('UNLINK', unpack(KEYS, 3 + segments))
  -- The write that deferred these rows has listed '*' for them.
  rows = kind == 'resumes' and 0 or rows
end
local function overflows()
  return rows > 0 and redis.call('ZCARD', unsettled) + rows > MAX_UNSETTLED
end
local unsettle_all = ARGV[4] ~= '' or kind == 'defers'
if not unsettle_all and overflows() then
  -- The keys that are listed only for replicas and snapshots go first, and '*' stands in for them.
  redis.call('ZREMRANGEBYSCORE', unsettled, '-inf', '(' .. ARGV[13])
  if not redis.call('ZSCORE', unsettled, '*') then
    redis.call('ZADD', unsettled, ARGV[13], '*')
  end
  unsettle_all = overflows()
end
if unsettle_all then
  redis.call('ZADD', unsettled, clock, '*')
end
if rows > 0 and not unsettle_all then
  local members = {}
  for nth = 1, rows do
    -- A row's name ends in its key's hash.
    members[2 * nth - 1], members[2 * nth] = clock, string.sub(KEYS[2 + segments + nth], -32)
  end
  redis.call('ZADD', unsettled, unpack(members))
end
if ARGV[11] ~= '' then
  for segment = 1, segments do
    redis.call('SET', KEYS[2 + segment], ARGV[16 + segment])
  end
else
  for at = 17, #ARGV, 1 + hashes do
    local key = KEYS[3 + tonumber(ARGV[at])]
    for i = at + 1, at + hashes do
      redis.call('SETBIT', key, ARGV[i], '1')
    end
  end
end

redis.call('HSET', KEYS[1], 'counter', ARGV[3], 'mode', ARGV[10], 'trimmed', ARGV[7],
  'visible', ARGV[1] .. ' ' .. ARGV[13],
  'era', ARGV[4] ~= '' and ARGV[1] .. '.' .. ARGV[3] or state.era,
  'checkpoint', ARGV[5] ~= '' and ARGV[5] or state.checkpoint)
-- A "not found" counts only under the generation that it was stored under. So a new suffix hides them all, until the
-- deferred evictions have removed the wrong ones.
if state.generation and (kind == 'defers' or ARGV[15] == '' and string.find(state.generation, '.', 1, true)) then
  redis.call('HSET', KEYS[1], 'generation',
    string.match(state.generation, '^[^.]*') .. (kind == 'defers' and '.' .. ARGV[1] .. '.' .. ARGV[3] or ''))
end
if ARGV[12] ~= '=' then
  redis.call('HSET', KEYS[1], 'whole', ARGV[12] ~= '' and ARGV[1] or '-', 'build', ARGV[12])
end
return {'ok'}
