-- Uploads a segment beside the one in use. It expires unless it is installed, so a dead daemon leaves nothing behind.
-- KEYS: staged segment, the segments of an earlier upload that was given up.
-- ARGV: its bits.
-- Returns: ok.
redis.call('SET', KEYS[1], ARGV[1], 'PX', '30000')
if KEYS[2] then
  redis.call('UNLINK', unpack(KEYS, 2))
end
return {'ok'}
