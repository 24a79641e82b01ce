-- Counts a unit as done, once, and opens the units that waited for it. Any run of a unit writes
-- the same bytes, so the first to commit wins, whoever holds the claim. The last unit of a part
-- may bring further work.
-- Returns "counted", "repeated", or "litter" if the job has ended and data of it may be left.
local REPORT_EVERY, WARNINGS_BYTES = 250, 65536
local COUNTS = 'pieces_done pieces iteration iterations shards_done shards units_done units'
local job = args.job
local unit = get(job, 'state') and read_unit(job, args.unit)
if unit then
  redis.call('HDEL', units_key(job), args.unit)
elseif args.work and args.work.upload then
  close_account(args.work.upload)
end

if unit and args.unit == 'finish' then
  if not is_over(job) then set(job, 'state', 'succeeded', 'ended', now / 1000) end
  for field, value in pairs(args.outcome or {}) do set(job, field, value) end
  close(job)
  -- A small job never waits for a data server.
  if get(job, 'state') == 'succeeded' and not get(job, 'spread') then return 'counted' end
end
if is_over(job) then return 'litter' end
if not unit then return 'repeated' end

for _, line in ipairs(args.warnings or {}) do
  local kept = get(job, 'warnings') or '\n'
  if #kept > WARNINGS_BYTES then line = 'Further warnings are left out.' end
  if not kept:find('\n' .. line .. '\n', 1, true) then set(job, 'warnings', kept .. line .. '\n') end
end

local part, stages = unit.part, read_part(job, unit.part).stages
local stage, left = stages[unit.stage], add(job, 'left.' .. part, -1)
if stage.counted then add(job, 'units_done', 1) end
if stage.home then set(job, 'home.' .. stage.home .. '.' .. unit.index, HOST .. args.host) end
if stage.cycle then set(job, 'iterations', stage.cycle - 1) end
if stage.names then
  local round, units = stage.names[1], stage.names[2] .. 's'
  set(job, round, unit.round % (stage.cycle or stage.rounds), units, stage.units, units .. '_done', stage.units - left)
end
if left == 0 and unit.round + 1 < stage.rounds then
  start_round(job, part, unit.stage, stage, unit.round + 1)
elseif left == 0 and unit.stage < #stages then
  start_stage(job, part, unit.stage + 1)
elseif left == 0 then
  end_part(job, part, args.work)
end

-- Written here and not by the task, where it could land after the final state and hide it.
if get(job, 'phase') ~= 'finish' and now >= number(job, 'reported') + REPORT_EVERY then
  local progress = {phase = get(job, 'phase')}
  for field in COUNTS:gmatch('%S+') do progress[field] = number(job, field) end
  local key = 'celery-task-meta-' .. job
  local meta = cjson.encode({status = 'PROGRESS', result = progress, task_id = job, traceback = cjson.null})
  redis.call('SET', key, meta, 'PX', args.result_ttl)
  redis.pcall('PUBLISH', key, meta)  -- a refusal mustn't cut this script short
  set(job, 'reported', now)
end
return 'counted'
