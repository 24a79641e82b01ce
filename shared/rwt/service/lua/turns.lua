-- Whose turn it is: to start, and to have memory. Also how a job leaves both.
--
-- A backlog waits here and not in the queues, which stay short, so a job that has begun soon ends.
--
-- rwt:oldest:QUEUE    zset  jobs that wait to start, by age
-- rwt:newest:QUEUE    zset  the same: the newest first, among those whose sender had fewest open
-- rwt:starting:QUEUE  set   jobs whose first task is in that queue
-- rwt:turns           hash  each sender's open jobs, each queue's turn, and since when the line stands

local FIRST_QUEUES, LATER_THAN_ANY_TIME = {QUICK, BULK}, 1e13

local function has_backlog() return exists('rwt:oldest:' .. QUICK, 'rwt:oldest:' .. BULK) end

local function join_backlog(job, sender, queue)
  local others = redis.call('HINCRBY', 'rwt:turns', 'sender.' .. sender, 1) - 1
  set(job, 'sender', sender, 'results_before', total('results', 1))
  write_unit(job, 'backlog', {})
  redis.call('ZADD', 'rwt:oldest:' .. queue, now, job)
  redis.call('ZADD', 'rwt:newest:' .. queue, others * LATER_THAN_ANY_TIME - now, job)
end

local function leave_backlog(job)
  for _, queue in ipairs(FIRST_QUEUES) do
    redis.call('ZREM', 'rwt:oldest:' .. queue, job)
    redis.call('ZREM', 'rwt:newest:' .. queue, job)
    redis.call('SREM', 'rwt:starting:' .. queue, job)
  end
end

-- The oldest job and a newcomer start in turn, so that neither can starve.
local function start_jobs(queue)
  local starting = 'rwt:starting:' .. queue
  while exists('rwt:oldest:' .. queue) and
      redis.call('SCARD', starting) < 2 + redis.call('HLEN', 'rwt:workers') do
    local order = redis.call('HINCRBY', 'rwt:turns', queue, 1) % 2 == 0 and 'rwt:newest:' or 'rwt:oldest:'
    local job = redis.call('ZRANGE', order .. queue, 0, 0)[1]
    if job then leave_backlog(job) end
    if job and not is_over(job) and redis.call('HDEL', units_key(job), 'backlog') == 1 then
      start_parts(job)
      redis.call('ZADD', 'rwt:jobs', 'XX', now, job)
      if number(job, 'at_work') > 0 then redis.call('SADD', starting, job) end
    end
  end
end

local function free_all(job)
  local sender = get(job, 'sender')
  if sender and redis.call('HINCRBY', 'rwt:turns', 'sender.' .. sender, -1) <= 0 then
    redis.call('HDEL', 'rwt:turns', 'sender.' .. sender)
  end
  redis.call('HDEL', job_key(job), 'phase', 'sender')
  redis.call('UNLINK', units_key(job), data_key(job))
  leave_backlog(job)
  close_account(job)
end

-- Ends a job early. Its finish unit still runs, to tell the caller.
local function stop(job, state, error_type, message)
  set(job, 'state', state, 'error_type', error_type, 'error', message, 'ended', now / 1000)
  free_all(job)
  redis.call('ZADD', 'rwt:jobs', 'XX', 'LT', now, job)
  send(job, 'finish', {}, RESULTS)
end

-- A unit failed in a way that its graphs may have caused. In a batch that spares the other graphs:
-- the unit's part gives up its stages for one task, which finds the graph or records its error.
local function blame_graphs(job, unit, error_type, message)
  if get(job, 'task') ~= 'rwt.batch' or not unit.part or unit.task == 'isolate' then
    return stop(job, 'failed', error_type, message)
  end
  local part, units = unit.part, redis.call('HGETALL', units_key(job))
  for index = 1, #units, 2 do
    if cjson.decode(units[index + 1]).part == part then redis.call('HDEL', units_key(job), units[index]) end
  end
  local stage = {task = 'isolate', queue = BULK, phase = get(job, 'phase'), need = {}, units = 1, rounds = 1,
    arguments = '"failed":"rwt.' .. unit.task .. '","error":' .. cjson.encode(message) .. ','}
  set(job, 'stages.' .. part, cjson.encode({stages = {stage}, holds = read_part(job, part).holds}))
  start_stage(job, part, 1)
end

-- Leaves only the job's status, which expires.
local function close(job)
  free_all(job)
  for _, field in ipairs(redis.call('HKEYS', job_key(job))) do
    if field:find('.', 1, true) then redis.call('HDEL', job_key(job), field) end
  end
  redis.call('HDEL', job_key(job), 'headers', 'body', 'manifests', 'width', 'at_work', 'reported',
    'parts', 'parts_started', 'parts_ended', 'results_before')
  keep(job_key(job))
  redis.call('ZREM', 'rwt:jobs', job)
  local STATUS_BYTES = 1024
  local left_behind = redis.call('STRLEN', 'celery-task-meta-' .. job) * 1.25 + STATUS_BYTES +
    redis.call('HSTRLEN', job_key(job), 'names')
  for _, field in ipairs({'lasting.1', 'results.1'}) do
    redis.call('HINCRBY', LEDGER, field, math.floor(left_behind))
  end
end

-- What to do with the first in the line: "grant", "wait", or a reason to fail it.
local function judge(job, need)
  -- Beside an older job it takes only half of what is free, which leaves room for uploads.
  local share = redis.call('ZCOUNT', 'rwt:active', '-inf', '(' .. get(job, 'submitted')) > 0 and 0.5 or 1
  if everywhere(need, function(server, bytes) return bytes <= share * free(server) end) then return 'grant' end
  if exists('rwt:active') then return 'wait' end

  -- Only small jobs are left to free anything. What fits alone then runs past the limit.
  redis.call('HSETNX', 'rwt:turns', 'standing', now)
  local waited = now - redis.call('HGET', 'rwt:turns', 'standing')
  local draining = exists(INTAKE) or has_backlog()
  if draining and waited < args.patience then return 'wait' end
  local account, size, is_small = read_account(job), {}, true
  for server, bytes in ipairs(need) do
    size[server] = bytes + (account['held.' .. server] or 0) + (account['owed.' .. server] or 0)
    is_small = is_small and bytes <= small_size(server)
  end
  -- Results that came after it was accepted don't count against a job.
  local why = not is_small and shortage(size, total('results', 1) - number(job, 'results_before'))
  if not why then return 'grant' end
  -- Memory that was just freed takes a moment to show.
  return (draining or waited < args.lease) and 'wait' or why
end

local function move_line()
  while true do
    local first = redis.call('ZRANGE', 'rwt:line', 0, 0)[1]
    if not first then return redis.call('HDEL', 'rwt:turns', 'standing') end
    local part, job = first:match('^(%d+) (.*)$')
    local mark = not is_over(job) and read_unit(job, 'line.' .. part)
    if mark then
      local stage = read_part(job, part).stages[mark.stage]
      local verdict = judge(job, stage.need)
      if verdict == 'wait' then return end
      if verdict == 'grant' then
        redis.call('HDEL', units_key(job), 'line.' .. part)
        redis.call('HDEL', 'rwt:turns', 'standing')
        grant(job, tonumber(part), mark.stage, stage, 'reserved')
      else
        stop(job, 'failed', 'ServiceError', verdict)
      end
    end
    redis.call('ZREM', 'rwt:line', first)
  end
end

-- The keys that all jobs share. With no job open they go, and any slip in them goes too.
local function tend_shared_keys()
  for _, name in ipairs(redis.call('ZRANGE', 'rwt:uploads', 0, now, 'BYSCORE')) do close_account(name) end
  local keys = {LEDGER, 'rwt:uploads', 'rwt:line', 'rwt:active', 'rwt:turns'}
  for _, queue in ipairs(FIRST_QUEUES) do
    for _, kind in ipairs({'oldest:', 'newest:', 'starting:'}) do keys[#keys + 1] = 'rwt:' .. kind .. queue end
  end
  for server = 1, redis.call('HGET', LEDGER, 'servers') or 0 do keys[#keys + 1] = 'rwt:needs:' .. server end
  local lifetime = exists('rwt:jobs') and args.result_ttl or exists('rwt:uploads') and args.upload_ttl or 0
  for _, key in ipairs(keys) do redis.call('PEXPIRE', key, lifetime) end
end

-- Each script's own lines run through this, since any of them may have made room.
local function then_take_turns(script)
  local answer = script()
  for _, queue in ipairs(FIRST_QUEUES) do start_jobs(queue) end
  move_line()
  if not args.unit or not exists('rwt:jobs') then tend_shared_keys() end
  return answer
end

