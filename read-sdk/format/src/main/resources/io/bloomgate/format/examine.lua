-- Describes a key's bits and entries to an operator. It changes nothing, and returns no value's contents.
-- KEYS: state, segment, row.
-- ARGV: key encoding, the shape that the offsets are for, how many entries to describe at most, the offsets.
-- Returns: reshaped, shape | passes, denied or unknown, epoch, counter; then for each entry: its cache,
--          'value', 'marker', 'void' or 'lease', the value's bytes, ms until it ends, ms since a value's load (or -1),
--          its label, a digest of its slot, and one of its value.
local state, row = state_of(KEYS[1]), KEYS[3]
local known = state.shape and state.keys == ARGV[1]
if known and state.shape ~= ARGV[2] then
  return {'reshaped', state.shape}
end
local verdict = known and redis.call('EXISTS', KEYS[2]) == 1 and 'passes' or 'unknown'
for i = 4, #ARGV do
  if verdict == 'passes' and redis.call('GETBIT', KEYS[2], ARGV[i]) == 0 then
    verdict = 'denied'
  end
end

local reply, room = {verdict, state.epoch, state.counter}, tonumber(ARGV[3])
local function describe(cache, kind, value, ends, loaded, label, slot)
  room = room - 1
  for _, part in ipairs({cache, kind, #value, math.max(0, ends - now()), loaded and math.max(0, now() - loaded) or -1,
      label, redis.sha1hex(slot), redis.sha1hex(value)}) do
    reply[#reply + 1] = '' .. part
  end
end
for _, field in ipairs(room > 0 and redis.call('HKEYS', row) or {}) do
  local slot = string.sub(field, 3)
  local part, cache = string.match(field, '^(%a):([^:]*)')
  if room > 0 and part == 'e' then
    local label = redis.call('HGET', row, field)
    local ends, loaded = string.match(label, '%S+ %S+ (%S+)'), string.match(label, '^value %S+ %S+ %S+ %S+ (%d+)')
    describe(cache, entry_of(row, slot, state_of(KEYS[1], slot)) or 'void', redis.call('HGET', row, 'v:' .. slot) or '',
      ends, loaded, label, slot)
  elseif room > 0 and part == 'l' then
    local _, ends = lease_of(row, slot)
    describe(cache, tonumber(ends) > now() and 'lease' or 'void', '', ends, nil, '', slot)
  end
end
return reply
