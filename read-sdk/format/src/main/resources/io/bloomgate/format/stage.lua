-- Uploads a segment beside the one in use. It expires unless it is installed, so a dead daemon leaves nothing behind.
-- KEYS: staged segment.
-- ARGV: its bits.
-- Returns: ok.
redis.call('SET', KEYS[1], ARGV[1], 'PX', '30000')
return {'ok'}
