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
local fits = not why and everywhere(to_come, function(server)
  local largest = redis.call('ZRANGE', 'rwt:needs:' .. server, -1, -1, 'WITHSCORES')[2] or 0
  local beyond = math.max(math.max(largest, args.need[server]) - total('reserved', server), 0)
  local leeway = whole[server] <= small_size(server) and small_size(server) or 0
  return args.piece[server] + beyond <= free(server) + leeway
end)
if not fits and not why and not exists('rwt:jobs') then
  -- Uploads wait for one another, so the oldest goes on. A name starts with its time.
  local names = redis.call('ZRANGE', 'rwt:uploads', 0, -1)
  table.sort(names)
  fits = names[1] == name
end
if fits then
  book(name, 'owed', args.piece, 1)
  foresee(name, args.need)
  return {'granted'}
end
if why then return exists('rwt:active', INTAKE) and {'wait'} or {'short', why} end
foresee(name, to_come)  -- or a stream of smaller uploads could keep it waiting for ever
return {'wait'}
