-- Makes room for an upload's next `piece`. It has written `held`, and a stage of it will `need`
-- more. With no piece, the upload is given up.
-- Returns {"granted"} or {"wait"}; or {"short", why} if it wouldn't fit alone as things stand, and
-- {"never", why} if it wouldn't fit in an empty server.
local name = args.upload
close_account(name)
if not args.piece then return {'granted'} end
book(name, 'held', args.held, 1)
measure(args.readings)
redis.call('ZADD', 'rwt:uploads', now + args.upload_ttl, name)

local whole, to_come = {}, {}
for server, piece in ipairs(args.piece) do
  to_come[server] = piece + args.need[server]
  whole[server] = args.held[server] + to_come[server]
end
local why = shortage(whole, 0)
if why and not everywhere(whole, function(server, bytes) return bytes <= usable(server) end) then
  return {'never', why}
end

-- What waiting jobs hold must leave room for the largest of them to run, or none might.
local function has_room(server)
  local largest = redis.call('ZRANGE', 'rwt:needs:' .. server, -1, -1, 'WITHSCORES')[2] or 0
  local beyond = math.max(math.max(largest, args.need[server]) - total('reserved', server), 0)
  return args.piece[server] + beyond <= free(server)
end

-- With no backlog, a small job will have come and gone before anyone misses its memory.
local function slips_in(server, bytes)
  return bytes <= small_size(server) and not has_backlog() and (total('guessed', server) == 1 or
    total('lasting', server) + total('held', server) + bytes <= usable(server))
end

-- With no job left to free anything, uploads wait only for one another, so the oldest goes on.
local function is_last_hope()
  local names = redis.call('ZRANGE', 'rwt:uploads', 0, -1)
  table.sort(names)
  return names[1] == name and not has_backlog() and not exists('rwt:active', 'rwt:line')
end

if why then return exists('rwt:active', INTAKE) and {'wait'} or {'short', why} end
-- A name starts with its time. Later uploads stay behind one that waits, or it might never fit.
local first = redis.call('HGET', LEDGER, 'first_waiting')
local is_behind = first and first < name and is_alive(first) and redis.call('ZSCORE', 'rwt:uploads', first)
if everywhere(whole, slips_in) or not is_behind and (everywhere(to_come, has_room) or is_last_hope()) then
  if first == name then redis.call('HDEL', LEDGER, 'first_waiting') end
  book(name, 'owed', args.piece, 1)
  foresee(name, args.need)
  return {'granted'}
end
if not is_behind then
  redis.call('HSET', LEDGER, 'first_waiting', name)
  renew(name)
end
return {'wait'}
