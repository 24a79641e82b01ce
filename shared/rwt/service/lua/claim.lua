-- Gives a unit to `holder`, unless it is done or someone else has it.
-- Returns the job's field that describes the unit's work, or nothing.
local job, unit = args.job, args.unit
local record = read_unit(job, unit)
if not record or not get(job, 'state') or (record.holder or args.holder) ~= args.holder then
  return false
end

if not is_over(job) then
  if get(job, 'release') ~= args.release then
    stop(job, 'failed', 'ServiceError', 'The job was made by rwt ' .. get(job, 'release') ..
      ' but reached a worker that runs rwt ' .. args.release .. ': run one release everywhere.')
    return false
  end
  set(job, 'state', 'running')
end
record.holder = args.holder
write_unit(job, unit, record)
renew(args.holder)

local _, part = parse_unit(unit)
return get(job, part and 'part.' .. part or 'manifest') or ''
