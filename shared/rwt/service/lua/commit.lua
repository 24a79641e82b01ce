-- Counts a unit as done, once, and opens the units that waited for it. Any run of a unit writes
-- the same bytes, so the first to commit wins, whoever holds the claim.
-- Returns "over" if the job has ended, "report" if progress is due to be shown, or else "ok".
local REPORT_EVERY = 250
local job, unit = args.job, args.unit
local counted = get(job, 'state') and redis.call('HDEL', units_key(job), unit) == 1

if counted and unit == 'finish' then
  if not is_over(job) then set(job, 'state', 'succeeded') end
  close(job)
end
if is_over(job) then return 'over' end
if not counted then return 'ok' end

local function end_part()
  start_next_part(job)
  if add(job, 'ended', 1) == tonumber(get(job, 'parts')) then start_finish(job) end
end

local kind, part, iteration, shard = parse_unit(unit)
if kind == 'load' then
  start_walk(job, args.work)
elseif kind == 'pack' then
  add(job, 'units_done', 1)
  end_part()
elseif kind == 'shard' then
  add(job, 'units_done', 1)
  local shards, left = tonumber(get(job, 'shards.' .. part)), add(job, 'left.' .. part, -1)
  set(job, home_field(job, part, shard), HOST .. args.host,
    'iteration', iteration, 'shards', shards, 'shards_done', shards - left)
  if left == 0 and iteration == tonumber(get(job, 'iterations')) then
    send(job, 'aggregate.' .. part, QUICK)
  elseif left == 0 then
    start_iteration(job, part, iteration + 1)
  end
elseif args.work then
  -- The aggregate asks for further runs.
  local further, shards = part + get(job, 'parts'), get(job, 'shards.' .. part)
  set(job, 'part.' .. further, args.work.record, 'shards.' .. further, shards)
  add(job, 'units', shards * (get(job, 'iterations') + 1))
  start_iteration(job, further, 0)
else
  end_part()
end

if get(job, 'phase') == 'finish' or now < (get(job, 'reported') or 0) + REPORT_EVERY then
  return 'ok'
end
-- Written here and not by the task, where it could land after the final state and hide it.
local progress = {phase = get(job, 'phase')}
for _, field in ipairs({'iteration', 'iterations', 'shards_done', 'shards', 'units_done', 'units'}) do
  progress[field] = tonumber(get(job, field) or 0)
end
local key = 'celery-task-meta-' .. job
local meta = cjson.encode({status = 'PROGRESS', result = progress, task_id = job, traceback = cjson.null})
redis.call('SET', key, meta, 'PX', args.result_ttl)
redis.call('PUBLISH', key, meta)
set(job, 'reported', now)
return 'report'
