-- Says which server holds a partition, and lists a page of a filter's rows there, from all partitions.
-- KEYS: a row of the partition that does not exist.
-- ARGV: if a page is wanted, the cursor and the pattern of the rows' names.
-- Returns: ok, the server's replication id, its number of keys; for a page also the next cursor, and the first 8 digits
--          of each row's hash.
write_even_if_full(KEYS[1]) -- A replica has its primary's id, and refuses this.
local server = string.match(redis.call('INFO', 'replication'), 'master_replid:(%x+)')
local reply = {'ok', server or error('the server has no replication id'), '' .. redis.call('DBSIZE')}
if ARGV[1] then
  local page, hashes = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', '1000'), {}
  for nth, name in ipairs(page[2]) do
    hashes[nth] = string.sub(name, -32, -25)
  end
  reply[4], reply[5] = page[1], table.concat(hashes)
end
return reply
