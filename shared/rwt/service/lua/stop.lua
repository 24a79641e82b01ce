-- Fails or cancels a job that hasn't ended, and returns whether it has ended now.
local job = args.job
local allowed
if args.unit then
  -- A run that was overtaken finds its input gone, and that is no fault of the job.
  allowed = read_unit(job, args.unit)
else
  -- It is too late to cancel once the result is on its way to the caller.
  allowed = not (read_unit(job, 'finish') or {}).holder
end
if allowed and not is_over(job) then stop(job, args.state, args.error_type, args.error) end
return is_over(job)
