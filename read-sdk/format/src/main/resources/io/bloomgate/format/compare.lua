-- Records a daemon's settings, and reads those of the other daemons that run.
-- KEYS: the owner of the filter of tables.
-- ARGV: daemon id, a summary of its settings, for how many ms that counts.
-- Returns: ok, the other summaries.
local MAX_DAEMONS = 16
local reply = {'ok'}
redis.call('HDEL', KEYS[1], 'd:' .. ARGV[1]) -- a delete first, so that a full Redis takes the rest
for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
  if string.match(field, '^d:') then
    local ends, summary = string.match(redis.call('HGET', KEYS[1], field), '(%d+) (.*)')
    if ends and tonumber(ends) > now() then
      reply[#reply + 1] = summary
    else
      redis.call('HDEL', KEYS[1], field)
    end
  end
end
if #reply <= MAX_DAEMONS then
  redis.call('HSET', KEYS[1], 'd:' .. ARGV[1], (now() + ARGV[3]) .. ' ' .. ARGV[2])
end
return reply
