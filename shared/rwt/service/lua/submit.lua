-- Creates a job, unless it exists: with its work, with a request to load, or failed.
-- Returns the fingerprint of the job that has this id.
local job = args.job
if redis.call('EXISTS', job_key(job)) == 1 then
  if is_over(job) then redis.call('UNLINK', data_key(job)) end
  if get(job, 'body') then redis.call('ZADD', 'rwt:jobs', 'NX', 0, job) end
  return get(job, 'fingerprint')
end

set(job, 'state', 'queued', 'phase', 'load', 'release', args.release,
  'fingerprint', args.fingerprint, 'submitted', now / 1000,
  'task', args.caller.task, 'headers', args.caller.headers, 'body', args.caller.body)
keep(job_key(job))
redis.call('ZADD', 'rwt:jobs', 0, job)
keep('rwt:jobs')
if args.error then
  stop(job, 'failed', args.error_type, args.error)
elseif args.work then
  start_walk(job, args.work)
else
  send(job, 'load', args.quick and QUICK or BULK)
end
return args.fingerprint
