#!lua flags=allow-oom
-- The head of every script. They run on a full Redis too, since ending a job is what frees it.
--
-- rwt:job:ID     hash  a Status, the caller's message, and while it runs its parts and counters
-- rwt:units:ID   hash  each open unit: {queue, sent, holder, failures}
-- rwt:data:ID    hash  blobs, here and on each data server; only Python reads and writes them
-- rwt:jobs       zset  jobs that have open units, by when the sweeper last saw them
-- rwt:alive      zset  workers, hosts and holders of claims, by when their lease ends
-- rwt:workers    hash  each worker's last heartbeat
--
-- A unit is "load", "pack.PART", "shard.PART.ITERATION.SHARD", "aggregate.PART" or "finish".
-- The further runs of a sharded part P are the part P + the number of parts. Times are in ms.

local QUICK, BULK, HOST = 'rwt.quick', 'rwt.bulk', 'rwt.host.'
local args = cjson.decode(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function job_key(job) return 'rwt:job:' .. job end
local function units_key(job) return 'rwt:units:' .. job end
local function data_key(job) return 'rwt:data:' .. job end
local function get(job, field) return redis.call('HGET', job_key(job), field) end
local function set(job, ...) redis.call('HSET', job_key(job), ...) end
local function add(job, field, n) return redis.call('HINCRBY', job_key(job), field, n) end
local function is_host(queue) return queue:sub(1, #HOST) == HOST end
local function keep(key) redis.call('PEXPIRE', key, args.result_ttl) end

local function is_over(job)
  local state = get(job, 'state')
  return state ~= 'queued' and state ~= 'running'
end

local function is_alive(name)
  return tonumber(redis.call('ZSCORE', 'rwt:alive', name) or 0) > now
end

local function renew(name)
  redis.call('ZADD', 'rwt:alive', now + args.lease, name)
  keep('rwt:alive')
end

local function parse_unit(unit)
  local kind, part, iteration, shard = unit:match('^(%a+)%.?(%d*)%.?(%d*)%.?(%d*)$')
  return kind, tonumber(part), tonumber(iteration), tonumber(shard)
end

local function read_unit(job, unit)
  local record = redis.call('HGET', units_key(job), unit)
  return record and cjson.decode(record)
end

local function write_unit(job, unit, record)
  redis.call('HSET', units_key(job), unit, cjson.encode(record))
  keep(units_key(job))
end

-- The headers and body of the task that runs a unit, in Celery's message protocol 2.
local function task_for(job, unit)
  if unit == 'finish' then
    local headers = cjson.decode(get(job, 'headers'))
    headers.task, headers.id = get(job, 'task'), job
    return headers, get(job, 'body')
  end
  local kind, part, iteration, shard = parse_unit(unit)
  -- In this order, since Flower shows only the start.
  local kwargs = '{' .. (shard and '"iteration":' .. iteration .. ',"shard":' .. shard .. ',' or '') ..
    (part and '"part":' .. part .. ',' or '') .. '"job":' .. cjson.encode(job) .. '}'
  local headers = {
    task = 'rwt.' .. kind, id = job .. '.' .. unit, root_id = job, parent_id = job,
    kwargsrepr = kwargs,
  }
  return headers, '[[],' .. kwargs .. ',{}]'
end

-- Opens a unit and queues its task in one step, so that no crash can fall between the two.
local function send(job, unit, queue, failures)
  local headers, body = task_for(job, unit)
  headers.lang, headers.argsrepr = 'py', '()'
  headers.rwt_job, headers.rwt_unit, headers.rwt_sent = job, unit, now
  redis.call('LPUSH', queue, cjson.encode({
    body = body, headers = headers,
    ['content-type'] = 'application/json', ['content-encoding'] = 'utf-8',
    properties = {
      correlation_id = headers.id,
      delivery_tag = headers.id .. '@' .. clock[1] .. '.' .. clock[2],
      -- Celery puts a message back here if its worker dies on taking it.
      delivery_info = {exchange = '', routing_key = is_host(queue) and BULK or queue},
    },
  }))
  keep(queue)
  write_unit(job, unit, {queue = queue, sent = now, failures = failures or 0})
end

local function home_field(job, part, shard)
  return 'home.' .. part % get(job, 'parts') .. '.' .. shard
end

-- Each shard goes to the host that has it cached, if that host lives.
local function start_iteration(job, part, iteration)
  local shards = tonumber(get(job, 'shards.' .. part))
  set(job, 'left.' .. part, shards)
  for shard = 0, shards - 1 do
    local home = get(job, home_field(job, part, shard))
    local queue = home and is_alive(home) and home or BULK
    send(job, 'shard.' .. part .. '.' .. iteration .. '.' .. shard, queue)
  end
end

local function start_next_part(job)
  local part, parts = add(job, 'started', 1) - 1, tonumber(get(job, 'parts'))
  if part >= parts then return end
  if get(job, 'shards.' .. part) then
    start_iteration(job, part, 0)
  else
    send(job, 'pack.' .. part, parts == 1 and QUICK or BULK)
  end
end

local function start_finish(job)
  set(job, 'phase', 'finish')
  send(job, 'finish', QUICK)
end

-- Only `work.width` parts are under way at once, so that a long batch can't fill the queue.
local function start_walk(job, work)
  set(job, 'phase', 'walk', 'manifest', work.manifest, 'parts', #work.parts,
    'units', work.units, 'iterations', work.iterations)
  for index, part in ipairs(work.parts) do
    set(job, 'part.' .. index - 1, part.record)
    if part.shards then set(job, 'shards.' .. index - 1, part.shards) end
  end
  for _ = 1, math.min(work.width, #work.parts) do start_next_part(job) end
  if #work.parts == 0 then start_finish(job) end
end

-- Ends a job early. Its finish unit still runs, to tell the caller.
local function stop(job, state, error_type, message)
  set(job, 'state', state, 'error_type', error_type, 'error', message)
  redis.call('HDEL', job_key(job), 'phase')
  redis.call('UNLINK', units_key(job), data_key(job))
  send(job, 'finish', QUICK)
end

-- Leaves only the job's status, which expires.
local function close(job)
  for _, field in ipairs(redis.call('HKEYS', job_key(job))) do
    if field:find('.', 1, true) then redis.call('HDEL', job_key(job), field) end
  end
  redis.call('HDEL', job_key(job), 'headers', 'body', 'phase')
  keep(job_key(job))
  redis.call('UNLINK', units_key(job), data_key(job))
  redis.call('ZREM', 'rwt:jobs', job)
end

