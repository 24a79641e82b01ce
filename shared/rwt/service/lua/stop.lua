-- Fails a job because of a unit, and returns whether the job has ended. With no unit, cancels it.
local job = args.job
if is_over(job) then return true end
if not args.unit then
  -- It is too late to cancel once the result is on its way to the caller.
  if (read_unit(job, 'finish') or {}).holder then return false end
  return stop(job, 'cancelled', 'ServiceError', 'Job ' .. job .. ' was cancelled.')
end
-- A run that was overtaken finds its input gone, and that is no fault of the job.
local unit = read_unit(job, args.unit)
if unit and args.blame_graphs then
  blame_graphs(job, unit, args.error_type, args.error)
elseif unit then
  stop(job, 'failed', args.error_type, args.error)
end
return is_over(job)
