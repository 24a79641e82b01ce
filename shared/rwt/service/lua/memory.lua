-- The ledger of Redis's memory. A size is a list of bytes: on this server, then on each data server.
--
-- rwt:memory     hash  KIND.SERVER: a total; account.NAME: what a job or an upload has of each kind
-- rwt:active     zset  jobs that are at work with much memory and so will free it, by their age
-- rwt:needs:N    zset  the most that a stage of each job or upload will need on server N
-- rwt:uploads    zset  accounts of uploads, by when they lapse
--
-- held      data that has been written: requests, edges
-- owed      data that is sure to come: the piece being uploaded, a job's result
-- reserved  what running stages may write
-- small     the same for stages that need little, which draw on the memory that is kept back
-- lasting   all that no account explains: results, other apps' keys, Redis itself

local LEDGER, SMALL_SHARE, SMALL_BYTES, SMALL_AT_ONCE = 'rwt:memory', 0.01, 2 ^ 18, 4

local function total(kind, server)
  return tonumber(redis.call('HGET', LEDGER, kind .. '.' .. server) or 0)
end

-- What jobs may use in all. It is unbounded until the server has been measured.
local function usable(server)
  return tonumber(redis.call('HGET', LEDGER, 'usable.' .. server)) or math.huge
end

local function small_size(server) return math.max(usable(server) * SMALL_SHARE, SMALL_BYTES) end

local function free(server)
  return usable(server) - total('lasting', server) - total('held', server) -
    total('owed', server) - total('reserved', server)
end

local function everywhere(size, test)
  for server, bytes in ipairs(size) do
    if bytes > 0 and not test(server, bytes) then return false, server end
  end
  return true
end

local function read_account(name)
  return cjson.decode(redis.call('HGET', LEDGER, 'account.' .. name) or '{}')
end

-- Adds a size to an account, or with a `sign` of -1 takes it off.
local function book(name, kind, size, sign)
  local account = read_account(name)
  for server, bytes in ipairs(size) do
    local field = kind .. '.' .. server
    if bytes > 0 then
      account[field] = (account[field] or 0) + sign * bytes
      redis.call('HINCRBY', LEDGER, field, sign * bytes)
    end
  end
  redis.call('HSET', LEDGER, 'account.' .. name, cjson.encode(account))
end

local function foresee(name, need)
  for server, bytes in ipairs(need) do
    if bytes > 0 then
      redis.call('ZADD', 'rwt:needs:' .. server, 'GT', bytes, name)
      redis.call('HSET', LEDGER, 'servers', math.max(server, redis.call('HGET', LEDGER, 'servers') or 0))
    end
  end
end

local function close_account(name)
  for field, bytes in pairs(read_account(name)) do
    if bytes ~= 0 then redis.call('HINCRBY', LEDGER, field, -bytes) end
  end
  for server = 1, redis.call('HGET', LEDGER, 'servers') or 0 do
    redis.call('ZREM', 'rwt:needs:' .. server, name)
  end
  redis.call('HDEL', LEDGER, 'account.' .. name)
  redis.call('ZREM', 'rwt:active', name)
  redis.call('ZREM', 'rwt:uploads', name)
end

-- While stages run, nobody knows how much of their memory is in use. So `lasting` keeps its last
-- value as far as that is still possible.
local function measure(readings)
  for server, reading in pairs(readings) do
    local most = math.max((reading.used or 0) - total('held', server), 0)
    local reserved = total('reserved', server)
    local least = reserved == 0 and most or most - reserved - total('owed', server)
    redis.call('HSET', LEDGER, 'usable.' .. server, reading.usable, 'name.' .. server, reading.name,
      'guessed.' .. server, reading.used and 0 or 1,
      'lasting.' .. server, math.min(math.max(total('lasting', server), least), most))
  end
end

-- Why a job of this size wouldn't fit even alone, or nothing if it would.
local function shortage(size, forgiven)
  local function spare(server)
    return usable(server) - math.max(total('lasting', server) - (server == 1 and forgiven or 0), 0)
  end
  local fits, server = everywhere(size, function(server, bytes)
    return total('guessed', server) == 1 or bytes <= spare(server)
  end)
  return not fits and string.format(
    'The job needs %.0f MB of memory in Redis at %s, which has %.0f MB to spare: raise its ' ..
    'maxmemory, lower RWT_RESULT_TTL_SECONDS, or spread the data over more servers with RWT_DATA_URLS.',
    math.ceil(size[server] / 2 ^ 20), redis.call('HGET', LEDGER, 'name.' .. server),
    math.floor(math.max(spare(server), 0) / 2 ^ 20))
end

