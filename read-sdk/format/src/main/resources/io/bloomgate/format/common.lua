-- Put in front of every script.

local LAYOUT = '1'

local clock
local function now()
  if not clock then
    local time = redis.call('TIME')
    clock = time[1] * 1000 + math.floor(time[2] / 1000)
  end
  return clock
end

-- A partition's state. A cache with no filter has none, and its era never changes. The era is the entries'
-- version: a new one clears them all. Given a slot, it is that cache's, which has its own once it has been cleared.
local function state_of(key, slot)
  if not key then
    return {epoch = '', counter = '', keys = '', mode = '', era = '-', marker_era = '-'}
  end
  local f = redis.call('HMGET', key,
    'layout', 'epoch', 'counter', 'era', 'shape', 'generation', 'settle', 'checkpoint', 'keys', 'mode',
    'era:' .. string.match(slot or '', '^[^:]*'))
  if f[1] and f[1] ~= LAYOUT then
    error('Redis holds Bloomgate layout ' .. f[1] .. ', and this version knows only layout ' .. LAYOUT)
  end
  local era = f[4] and f[11] and f[4] .. '+' .. f[11] or f[4]
  return {
    epoch = f[2] or '', counter = f[3] or '', era = era, shape = f[5], generation = f[6], settle = f[7],
    checkpoint = f[8] or '', keys = f[9] or '', mode = f[10] or '',
    -- A marker is a cached "not found". A wrong one hides a row, so none outlives a takeover, repair or rebuild.
    marker_era = f[2] and era .. '/' .. f[2] .. '/' .. (f[6] or ''),
  }
end

-- Whether a reader has hashed its key with another encoding than the daemon's, so that evictions would miss it.
local function rekeyed(state, encoding)
  return state.keys ~= '' and state.keys ~= encoding
end

local function stamp_of(state)
  return state.epoch .. ':' .. state.counter
end

-- The build's statistics if the bits are complete, that is, hold every key up to the checkpoint; else ''. The field
-- 'whole' counts only in the epoch that wrote it, since release 2 changes the bits without updating it.
local function build_if_whole(key, state)
  local f = redis.call('HMGET', key, 'whole', 'build')
  return f[1] == state.epoch and state.shape and f[2] or ''
end

-- Whether the daemon's write comes next. Writes since the acknowledged one may or may not have run.
local function in_order(state, epoch, acknowledged, counter)
  local current = tonumber(state.counter)
  return state.epoch == epoch and current >= tonumber(acknowledged) and current < tonumber(counter)
end

-- A slot's live entry: 'value' or 'marker', its label, and the ms until it is due to be refreshed. Nothing if it has
-- expired, or is of an earlier era.
local function entry_of(row, slot, state)
  local label = redis.call('HGET', row, 'e:' .. slot)
  if not label then
    return nil
  end
  local kind, era, expires, due = string.match(label, '(%S+) (%S+) (%S+) (%S+)')
  local time = now()
  if era == (kind == 'value' and state.era or kind == 'marker' and state.marker_era) and tonumber(expires) > time then
    return kind, label, '' .. (due - time)
  end
end

-- A slot's lease: its token, when it ends, and the era in which it was given.
local function lease_of(row, slot)
  return string.match(redis.call('HGET', row, 'l:' .. slot) or '', '(%S+) (%S+) (.+)')
end

-- When a key last changed, on the daemon's clock; or -1 if that is too long ago to be listed.
local function changed_at(unsettled, hash)
  -- The set always has the member 'present', so an empty one has been lost.
  local members = redis.call('ZCARD', unsettled)
  if members <= 1 then
    return members == 0 and math.huge or -1
  end
  return math.max(redis.call('ZSCORE', unsettled, hash) or -1, redis.call('ZSCORE', unsettled, '*') or -1)
end

local function keep_for(key, millis)
  if redis.call('PTTL', key) < tonumber(millis) then
    redis.call('PEXPIRE', key, millis)
  end
end

local function hold_lease(row, slot, token, millis, era)
  redis.call('HSET', row, 'l:' .. slot, token .. ' ' .. (now() + millis) .. ' ' .. era)
end

-- The readers that hold a lease on the marks, and when the last of those ends. Lapsed ones are deleted.
local function lease_holders(marks)
  local fields, readers, last = redis.call('HKEYS', marks), {}, 0
  for nth, ends in ipairs(redis.call('HMGET', marks, unpack(fields))) do
    local reader = string.match(fields[nth], '^r:(.+)')
    if reader and tonumber(ends) < now() then
      redis.call('HDEL', marks, fields[nth])
    elseif reader then
      readers[#readers + 1], last = reader, math.max(last, tonumber(ends))
    end
  end
  return readers, last
end

-- A full Redis refuses a script only at its first write, and never refuses a delete. Evictions and the leader's lease
-- must get through, and they add little.
local function write_even_if_full(key)
  redis.call('ZREM', key, '')
end

