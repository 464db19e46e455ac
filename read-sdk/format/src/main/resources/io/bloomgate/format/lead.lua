-- Takes or renews the leader's lease on a filter, unless the filter belongs to another database.
-- KEYS: leader, owner.
-- ARGV: daemon id, lease in ms (0 only checks the owner), whether to take a lease that has lapsed, database address,
--       server, source column, the schema of the first table, the database's lineage (may be empty), an owner's lineage
--       that the database continues (may be empty), 'streaming' if the daemon follows the binlog or 'cut_off' if it
--       cannot; for the filter of tables, the names of the daemon's other filters.
-- Returns: ok | mine | held | lapsed | foreign, address, source column, the lineage that would admit the daemon or ''.
local owner = redis.call('HMGET', KEYS[2], 'address', 'server', 'source', 'schema', 'lineage', 'neighbours')
local neighbours = ARGV[11] or ''
local holder = redis.call('GET', KEYS[1])
local held = holder and string.match(holder, '%S+') ~= ARGV[1] and holder ~= 'resigned'
-- A daemon with no filter of its own leaves nothing behind that another could misread, so it owns only while it leads.
local is_owned = owner[1] and (held or (owner[6] or '') ~= '' or not string.find(KEYS[1], '{_tables}', 1, true))
-- A failover keeps the address, and a second daemon may spell the address of the same server differently. Within the
-- schema, a filter's tables may change from one leader to the next, but not between a leader and its standby.
if is_owned and (owner[4] ~= ARGV[7] or (held and owner[3] ~= ARGV[6])) then
  return {'foreign', owner[1], owner[3], ''}
end
-- Behind a sidecar both may have changed. While a leader lives on the other server, there are two databases.
if is_owned and owner[1] ~= ARGV[4] and owner[2] ~= ARGV[5] and (held or owner[5] ~= ARGV[9]) then
  return {'foreign', owner[1], owner[3], owner[5] or ''}
end
-- A standby may have other filters than its leader, as in a rolling deploy. With none in common, it is no standby.
local function is_other_deployment(theirs, own)
  for name in string.gmatch(own, '%S+') do
    if string.find(' ' .. theirs .. ' ', ' ' .. name .. ' ', 1, true) then
      return false
    end
  end
  return theirs ~= '' and own ~= ''
end
if held and is_other_deployment(owner[6] or '', neighbours) then
  return {'foreign', owner[1], owner[3], ''}
end
if ARGV[2] == '0' then
  return {'ok'}
end
-- A leader that is cut off from the database yields to a daemon that is not.
if held and not (string.match(holder, ' cut_off$') and ARGV[10] == 'streaming') then
  return {'held'}
end
if not holder and ARGV[3] == '' then
  return {'lapsed'}
end
redis.call('DEL', KEYS[1]) -- a delete first, so that a full Redis takes the rest
redis.call('SET', KEYS[1], ARGV[1] .. (ARGV[10] == 'cut_off' and ' cut_off' or ''), 'PX', ARGV[2])
if owner[1] ~= ARGV[4] or owner[2] ~= ARGV[5] or owner[3] ~= ARGV[6] or owner[4] ~= ARGV[7] then
  redis.call('HSET', KEYS[2], 'address', ARGV[4], 'server', ARGV[5], 'source', ARGV[6], 'schema', ARGV[7])
end
if ARGV[8] ~= '' and owner[5] ~= ARGV[8] then
  redis.call('HSET', KEYS[2], 'lineage', ARGV[8])
end
if (owner[6] or '') ~= neighbours then
  redis.call('HSET', KEYS[2], 'neighbours', neighbours)
end
return {'mine'}
