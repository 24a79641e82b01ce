-- A worker's heartbeat: renews its leases, then mends every job that is due for a look.
-- The leases of the `dead` holders end at once. Returns a line for each unit that it sent again.
local MAX_FAILURES, JOBS_A_SWEEP = 3, 500
local worker, mended = args.worker, {}
local home = HOST .. worker.host

renew(worker.name)
renew(home)
for _, holder in ipairs(args.holders) do renew(holder) end
for _, holder in ipairs(args.dead) do redis.call('ZREM', 'rwt:alive', holder) end
redis.call('HSET', 'rwt:workers', worker.name, cjson.encode(worker))
redis.call('PEXPIRE', 'rwt:workers', args.lease)
for _, name in ipairs(redis.call('ZRANGE', 'rwt:alive', 0, now, 'BYSCORE')) do
  redis.call('HDEL', 'rwt:workers', name)
  redis.call('ZREM', 'rwt:alive', name)
  if is_host(name) then redis.call('UNLINK', name) end
end

-- The headers of the message that is next in a queue, if it is one of ours.
local function next_in(queue)
  local found, headers = pcall(function()
    return cjson.decode(redis.call('LINDEX', queue, -1)).headers
  end)
  return found and type(headers) == 'table' and tonumber(headers.rwt_sent) and headers
end

-- Queues keep their order, so a message is still there only if the next one is no younger.
local function is_queued(unit)
  local waiting = next_in(unit.queue)
  return waiting and waiting.rwt_sent <= unit.sent
end

local function resend(job, name, unit, why)
  mended[#mended + 1] = 'Job ' .. job .. ': sending ' .. name .. ' again, as ' .. why .. '.'
  send(job, name, unit, is_host(unit.queue) and BULK or unit.queue)
end

-- Returns false once the job's list of units is out of date.
local function mend(job, name, unit)
  if not unit.queue then return true end
  if unit.holder then
    if is_alive(unit.holder) then return true end
    unit.failures = (unit.failures or 0) + 1
    if unit.failures < MAX_FAILURES then
      resend(job, name, unit, 'its lease ran out')
    elseif is_over(job) then
      return close(job)
    else
      return blame_graphs(job, unit, 'ServiceError', 'The task "' .. name .. '" lost its worker or ' ..
        'its Redis ' .. MAX_FAILURES .. ' times: workers may be short of memory, or a server down.')
    end
  elseif unit.retry_at then
    if now > unit.retry_at then resend(job, name, unit, 'it was postponed') end
  elseif is_host(unit.queue) and not is_alive(unit.queue) then
    resend(job, name, unit, 'its host is gone')
  elseif now > unit.sent + args.lease / 2 and not is_queued(unit) then
    resend(job, name, unit, 'its message was lost')
  end
  return true
end

local jobs = redis.call('ZRANGE', 'rwt:jobs', 0, now - args.tick / 2, 'BYSCORE', 'LIMIT', 0, JOBS_A_SWEEP)
for _, job in ipairs(jobs) do
  -- A backlog is seldom looked at, or it would delay the mending of the jobs that run.
  local waits = redis.call('HEXISTS', units_key(job), 'backlog') == 1
  redis.call('ZADD', 'rwt:jobs', now + (waits and math.min(10 * args.lease, args.result_ttl / 4) or 0), job)
  keep('rwt:jobs')
  keep(job_key(job))
  keep(units_key(job))
  local units = redis.call('HGETALL', units_key(job))
  if not get(job, 'body') then
    close(job)
  elseif #units == 0 then
    stop(job, 'failed', 'ServiceError', "The job's tasks are gone from Redis; set it to noeviction.")
  else
    for index = 1, #units, 2 do
      if not mend(job, units[index], cjson.decode(units[index + 1])) then break end
    end
  end
end

-- An idle worker takes over shards that have waited a tick for a busy host.
local idle = worker.slots - worker.busy
for _, queue in ipairs(idle > 0 and redis.call('ZRANGE', 'rwt:alive', 0, -1) or {}) do
  while idle > 0 and queue ~= home and is_host(queue) do
    local waiting = next_in(queue)
    if not waiting or now < waiting.rwt_sent + args.tick then break end
    redis.call('RPOP', queue)
    local unit = read_unit(waiting.rwt_job, waiting.rwt_unit)
    if unit and not unit.holder then
      send(waiting.rwt_job, waiting.rwt_unit, unit, home)
      idle = idle - 1
    end
  end
end
return mended
