#!lua flags=allow-oom
-- Every script starts with this file, memory.lua, stages.lua and turns.lua. Scripts run on a full
-- Redis too, since ending a job is what frees it. Times are in ms.
--
-- rwt:job:ID     hash  a Status, the caller's message, and while it runs its parts and counters
-- rwt:units:ID   hash  each open unit, and a mark with no queue for whatever waits to be started
-- rwt:data:ID    hash  blobs, here and on each data server; only Python reads and writes them
-- rwt:jobs       zset  open jobs, by when the sweeper last saw them
-- rwt:alive      zset  workers, hosts and holders of claims, by when their lease ends
-- rwt:workers    hash  each worker's last heartbeat

local INTAKE, RESULTS, QUICK, BULK, HOST = 'rwt', 'rwt.results', 'rwt.quick', 'rwt.bulk', 'rwt.host.'
local args = cjson.decode(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function job_key(job) return 'rwt:job:' .. job end
local function units_key(job) return 'rwt:units:' .. job end
local function data_key(job) return 'rwt:data:' .. job end
local function get(job, field) return redis.call('HGET', job_key(job), field) end
local function number(job, field) return tonumber(get(job, field) or 0) end
local function set(job, ...) redis.call('HSET', job_key(job), ...) end
local function add(job, field, n) return redis.call('HINCRBY', job_key(job), field, n) end
local function is_host(queue) return queue:sub(1, #HOST) == HOST end
local function exists(...) return redis.call('EXISTS', ...) > 0 end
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

local function read_unit(job, name)
  local unit = redis.call('HGET', units_key(job), name)
  return unit and cjson.decode(unit)
end

local function write_unit(job, name, unit)
  redis.call('HSET', units_key(job), name, cjson.encode(unit))
  keep(units_key(job))
end

-- The headers and body of the task that runs a unit, in Celery's message protocol 2.
local function task_for(job, name, unit)
  if name == 'finish' then
    local headers = cjson.decode(get(job, 'headers'))
    headers.task, headers.id = get(job, 'task'), job
    return headers, get(job, 'body')
  end
  -- The job comes last, since Flower shows only the start.
  local kwargs = '{' .. (unit.arguments or '') .. '"part":' .. unit.part .. ',"job":' .. cjson.encode(job) .. '}'
  local headers = {
    task = 'rwt.' .. unit.task, id = job .. '.' .. name, root_id = job, parent_id = job,
    kwargsrepr = kwargs,
  }
  return headers, '[[],' .. kwargs .. ',{}]'
end

-- Opens a unit and queues its task in one step, so that no crash can fall between the two.
local function send(job, name, unit, queue)
  local headers, body = task_for(job, name, unit)
  headers.lang, headers.argsrepr = 'py', '()'
  headers.rwt_job, headers.rwt_unit, headers.rwt_sent = job, name, now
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
  unit.queue, unit.sent, unit.holder, unit.retry_at = queue, now, nil, nil
  write_unit(job, name, unit)
end

