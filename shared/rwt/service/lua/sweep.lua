-- A worker's heartbeat: renews its leases, then mends every job that is due for a look.
-- Returns a line for each unit that it sent again.
local MAX_FAILURES, JOBS_A_SWEEP = 3, 500
local home, mended = HOST .. args.host, {}

renew(args.worker)
renew(home)
for _, holder in ipairs(args.holders) do renew(holder) end
redis.call('HSET', 'rwt:workers', args.worker, args.heartbeat)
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
local function is_queued(record)
  local waiting = next_in(record.queue)
  return waiting and waiting.rwt_sent <= record.sent
end

local function resend(job, unit, record, why)
  mended[#mended + 1] = 'Job ' .. job .. ': sending ' .. unit .. ' again, as ' .. why .. '.'
  send(job, unit, is_host(record.queue) and BULK or record.queue, record.failures)
end

-- Returns false once the job has no more need of mending.
local function mend(job, unit, record)
  if record.holder then
    if is_alive(record.holder) then return true end
    record.failures = record.failures + 1
    if record.failures < MAX_FAILURES then
      resend(job, unit, record, 'its lease ran out')
    elseif is_over(job) then
      return close(job)
    else
      return stop(job, 'failed', 'ServiceError', 'The task "' .. unit .. '" lost its worker or ' ..
        'its Redis ' .. MAX_FAILURES .. ' times: workers may be short of memory, or a server down.')
    end
  elseif is_host(record.queue) and not is_alive(record.queue) then
    resend(job, unit, record, 'its host is gone')
  elseif now > record.sent + args.lease / 2 and not is_queued(record) then
    resend(job, unit, record, 'its message was lost')
  end
  return true
end

local jobs = redis.call('ZRANGE', 'rwt:jobs', 0, now - args.tick / 2, 'BYSCORE', 'LIMIT', 0, JOBS_A_SWEEP)
for _, job in ipairs(jobs) do
  redis.call('ZADD', 'rwt:jobs', now, job)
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
local idle = args.idle
for _, queue in ipairs(idle > 0 and redis.call('ZRANGE', 'rwt:alive', 0, -1) or {}) do
  while idle > 0 and queue ~= home and is_host(queue) do
    local waiting = next_in(queue)
    if not waiting or now < waiting.rwt_sent + args.tick then break end
    redis.call('RPOP', queue)
    local record = read_unit(waiting.rwt_job, waiting.rwt_unit)
    if record and not record.holder then
      send(waiting.rwt_job, waiting.rwt_unit, home, record.failures)
      idle = idle - 1
    end
  end
end
return mended
