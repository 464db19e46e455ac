-- Starts a new epoch in a partition that is still as the daemon saw it. Its bits are kept if their key encoding
-- is the same. They still count as complete if they are the daemon's generation, and it replays from their checkpoint.
-- KEYS: state, unsettled, rested.
-- ARGV: the stamp seen, new epoch, the checkpoint at which entries may stay (or ''), settle-window in ms,
--       the daemon's time, key encoding, mode, the daemon's generation (or '').
-- Returns: ok, shape, whether the bits are still complete | moved, stamp.
local state = state_of(KEYS[1])
if stamp_of(state) ~= ARGV[1] then
  return {'moved', stamp_of(state)}
end
local replayed = ARGV[3] ~= '' and ARGV[3] == state.checkpoint and state.keys == ARGV[6]
-- A checkpoint begins with a digest of the settings. Under other joins the entries must go, but the bits still hold.
local whole = ARGV[3] ~= '' and string.match(ARGV[3], ' .*') == string.match(state.checkpoint, ' .*')
    and state.keys == ARGV[6] and string.match(state.generation or '-', '^[^.]*') == ARGV[8]
    and build_if_whole(KEYS[1], state) ~= ''
-- The last leader may still run, and must notice this. As a delete, it also makes a full Redis take the rest.
redis.call('DEL', KEYS[3])
-- The recent changes are no longer known, so '*' lists all keys. The member 'present' keeps the set from vanishing.
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', '+inf')
redis.call('ZADD', KEYS[2], '+inf', 'present', ARGV[5], '*')
redis.call('HSET', KEYS[1], 'layout', LAYOUT, 'epoch', ARGV[2], 'counter', '0', 'settle', ARGV[4], 'mode', ARGV[7],
  'trimmed', '0', 'whole', whole and ARGV[2] or '-')
if state.keys ~= ARGV[6] then
  redis.call('HSET', KEYS[1], 'keys', ARGV[6])
  redis.call('HDEL', KEYS[1], 'shape')
end
if not replayed then
  redis.call('HSET', KEYS[1], 'era', ARGV[2], 'checkpoint', whole and ARGV[3] or '')
end
redis.call('PERSIST', KEYS[1])
return {'ok', state.shape or '', whole and '1' or ''}
