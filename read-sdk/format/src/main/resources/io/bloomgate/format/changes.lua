-- Reads when each table last changed, from the partition of the daemon's filter of tables.
-- KEYS: state, unsettled.
-- Returns: unkept | ok, epoch, counter, the time before which changes are visible; then each key's hash, or '*' for
--          all, and the time of its last change.
local state = state_of(KEYS[1])
local changes = redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', '(+inf', 'WITHSCORES')
if state.epoch == '' or #changes == 0 then
    return {'unkept'}
end
local epoch, visible = string.match(redis.call('HGET', KEYS[1], 'visible') or '', '(%S+) (%S+)')
return {'ok', state.epoch, state.counter, epoch == state.epoch and visible or '0', unpack(changes)}
