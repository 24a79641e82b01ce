-- Gives a unit to `holder`, unless it is done or someone else has it.
-- Returns the record of the unit's part, or for the finish the job's manifests, or nothing.
local job = args.job
local unit = read_unit(job, args.unit)
if not unit or not get(job, 'state') or (unit.holder or args.holder) ~= args.holder then
  return false
end

if not is_over(job) and get(job, 'release') ~= args.release then
  stop(job, 'failed', 'ServiceError', 'The job was made by rwt ' .. get(job, 'release') ..
    ' but reached a worker that runs rwt ' .. args.release .. ': run one release everywhere.')
  return false
end
if get(job, 'state') == 'queued' then
  set(job, 'state', 'running', 'started', now / 1000)
  leave_backlog(job)
end
unit.holder = args.holder
write_unit(job, args.unit, unit)
renew(args.holder)
if unit.part then return get(job, 'part.' .. unit.part) end
local manifests = {}
for index = 1, number(job, 'manifests') do manifests[index] = get(job, 'manifest.' .. index) end
return table.concat(manifests, ' ')
