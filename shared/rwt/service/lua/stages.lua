-- A job is parts, a part is stages, and a stage is rounds of units, each round behind a barrier.
-- stages.py describes them. A unit is called TASK.PART, or TASK.PART.ROUND.INDEX, or "finish".
--
-- rwt:line       zset  "PART JOB" for each part that waits for memory, by its job's age

local function read_part(job, part) return cjson.decode(get(job, 'stages.' .. part)) end

-- A unit goes to the host that ran the same index before, and so has its data, if that host lives.
local function start_round(job, part, position, stage, round)
  set(job, 'left.' .. part, stage.units, 'phase', stage.phase)
  for index = 0, stage.units - 1 do
    local name = stage.task .. '.' .. part
    local unit = {task = stage.task, part = part, stage = position, round = round, index = index, arguments = stage.arguments}
    if stage.names then
      name = name .. '.' .. round .. '.' .. index
      unit.arguments = string.format('"%s":%d,"%s":%d,', stage.names[1], round, stage.names[2], index)
    end
    local home = stage.home and get(job, 'home.' .. stage.home .. '.' .. index)
    send(job, name, unit, home and is_alive(home) and home or stage.queue)
  end
end

-- A large job that is at work will free its memory, so others can wait for it.
local function count_at_work(job, change)
  local large = false
  for field, bytes in pairs(read_account(job)) do
    local kind, server = field:match('(%a+)%.(%d+)')
    large = large or (kind == 'reserved' and bytes > 0) or (kind == 'held' and bytes > small_size(server))
  end
  if add(job, 'at_work', change) > 0 and large then
    redis.call('ZADD', 'rwt:active', get(job, 'submitted'), job)
  else
    redis.call('ZREM', 'rwt:active', job)
  end
end

local function grant(job, part, position, stage, kind)
  book(job, kind, stage.need, 1)
  set(job, 'granted.' .. part, cjson.encode({kind = kind, size = stage.need}))
  count_at_work(job, 1)
  start_round(job, part, position, stage, 0)
end

-- Takes back a part's reservation, and returns it.
local function release(job, part)
  local granted = get(job, 'granted.' .. part)
  if not granted then return {size = {}} end
  granted = cjson.decode(granted)
  redis.call('HDEL', job_key(job), 'granted.' .. part)
  book(job, granted.kind, granted.size, -1)
  count_at_work(job, -1)
  return granted
end

-- A stage that needs no more than the one before, or little, starts at once. Others join the line.
local function start_stage(job, part, position)
  local stage, before = read_part(job, part).stages[position], release(job, part)
  if everywhere(stage.need, function(server, bytes) return bytes <= (before.size[server] or 0) end) then
    grant(job, part, position, stage, before.kind or 'small')
  elseif everywhere(stage.need, function(server, bytes)
    local size = small_size(server)
    return bytes <= size and total('small', server) + bytes <= size * SMALL_AT_ONCE
  end) then
    grant(job, part, position, stage, 'small')
  else
    write_unit(job, 'line.' .. part, {stage = position})
    redis.call('ZADD', 'rwt:line', get(job, 'submitted'), part .. ' ' .. job)
  end
end

-- Only `width` parts are under way at once, so that a long batch can't fill the queue.
local function start_parts(job)
  local parts, ended = number(job, 'parts'), number(job, 'parts_ended')
  for _ = number(job, 'parts_started') + 1, math.min(parts, ended + number(job, 'width')) do
    start_stage(job, add(job, 'parts_started', 1) - 1, 1)
  end
  if ended == parts then
    set(job, 'phase', 'finish')
    send(job, 'finish', {}, RESULTS)
  end
end

-- A part that doesn't say what it holds takes over the data of the part that it follows.
local function add_work(job, work, inherited)
  if work.upload then close_account(work.upload) end
  for field, value in pairs(work.fields) do set(job, field, value) end
  if work.manifest then set(job, 'manifest.' .. add(job, 'manifests', 1), work.manifest) end
  book(job, 'owed', {work.result_bytes}, 1)
  for _, described in ipairs(work.parts) do
    local part, holds = add(job, 'parts', 1) - 1, described.holds or inherited
    set(job, 'part.' .. part, described.record,
      'stages.' .. part, cjson.encode({stages = described.stages, holds = holds}))
    book(job, 'held', holds, 1)
    if #holds > 1 then set(job, 'spread', 1) end
    for _, stage in ipairs(described.stages) do
      foresee(job, stage.need)
      if stage.counted then add(job, 'units', stage.units * stage.rounds) end
    end
  end
end

local function end_part(job, part, further_work)
  local holds = read_part(job, part).holds
  book(job, 'held', holds, -1)
  release(job, part)
  add(job, 'parts_ended', 1)
  if further_work then add_work(job, further_work, holds) end
  start_parts(job)
end

