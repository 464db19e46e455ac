-- Says whether a key may have changed since a snapshot of the database began. It is asked under the key's lease, which
-- any later change deletes.
-- KEYS: state; with a filter also unsettled.
-- ARGV: with a filter, the key's hash, the high half of a leader's epochs, and the time on its clock before which
--       the snapshot shows every change.
-- Returns: changed | unchanged, ms since the last invalidation in the partition (or '').
local f = redis.call('HMGET', KEYS[1], 'epoch', 'trimmed', 'invalidated')
if KEYS[2] then
  local shown = tonumber(ARGV[3])
  if string.sub(f[1] or '', 1, -9) ~= ARGV[2] or not f[2] or tonumber(f[2]) > shown
      or changed_at(KEYS[2], ARGV[1]) >= shown then
    return {'changed'}
  end
end
return {'unchanged', f[3] and '' .. (now() - f[3]) or ''}
