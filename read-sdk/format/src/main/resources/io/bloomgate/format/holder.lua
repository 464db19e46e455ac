-- Tells whether a daemon leads for a filter.
-- KEYS: leader.
-- Returns: held | free.
local holder = redis.call('GET', KEYS[1])
return {holder and holder ~= 'resigned' and 'held' or 'free'}
