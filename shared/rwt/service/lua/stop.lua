-- Fails or cancels a job that hasn't ended, and returns whether it has ended now.
local job = args.job
if is_over(job) then return true end
if not args.unit then
  -- It is too late to cancel once the result is on its way to the caller.
  if not (read_unit(job, 'finish') or {}).holder then stop(job, 'cancelled', args.error_type, args.error) end
  return is_over(job)
end
-- A run that was overtaken finds its input gone, and that is no fault of the job.
local unit = read_unit(job, args.unit)
if unit and args.blame_graphs then
  blame_graphs(job, unit, args.error_type, args.error)
elseif unit then
  stop(job, 'failed', args.error_type, args.error)
end
return is_over(job)
