-- Checks with a few commands that many keys are as the daemon left them. If they are, it can extend their lives.
-- KEYS: strings; then keys of any type that must exist, the last of which are states that must have an epoch.
-- ARGV: the ms for which the strings are to live from now (or ''), the number of those states, each string's value.
-- Returns: ok | changed.
local strings = #ARGV - 2
for nth, value in ipairs(redis.call('MGET', unpack(KEYS, 1, strings))) do
  if value ~= ARGV[2 + nth] then
    return {'changed'}
  end
end
-- Unlike EXISTS, this counts as a use, so a full Redis evicts other keys first.
if redis.call('TOUCH', unpack(KEYS, 1 + strings)) ~= #KEYS - strings then
  return {'changed'}
end
-- A reader's miss makes a lost state anew, with no epoch.
for nth = #KEYS - ARGV[2] + 1, #KEYS do
  if not redis.call('HGET', KEYS[nth], 'epoch') then
    return {'changed'}
  end
end
for nth = 1, ARGV[1] ~= '' and strings or 0 do
  redis.call('PEXPIRE', KEYS[nth], ARGV[1])
end
return {'ok'}
