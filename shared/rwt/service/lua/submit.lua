-- Creates a job, unless it exists: with its work, or failed.
-- Returns the fingerprint of the job that has this id.
local job, caller, work = args.job, args.caller, args.work
if exists(job_key(job)) then
  if work and work.upload then close_account(work.upload) end
  if is_over(job) then redis.call('UNLINK', data_key(job)) end
  if get(job, 'body') then redis.call('ZADD', 'rwt:jobs', 'NX', 0, job) end
  return get(job, 'fingerprint')
end

set(job, 'state', 'queued', 'release', args.release, 'fingerprint', caller.fingerprint,
  'submitted', now / 1000, 'task', caller.task, 'headers', caller.headers, 'body', caller.body,
  'request', caller.request, 'names', args.names)
keep(job_key(job))
redis.call('ZADD', 'rwt:jobs', 0, job)
keep('rwt:jobs')
if args.error then
  stop(job, 'failed', args.error_type, args.error)
else
  local first = work.parts[1] and work.parts[1].stages[1] or {queue = QUICK, phase = 'finish'}
  set(job, 'phase', first.phase)
  add_work(job, work)
  join_backlog(job, caller.sender, first.queue)
end
return caller.fingerprint
