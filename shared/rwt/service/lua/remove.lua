-- Deletes the record of a job that has been closed, so that its id can serve again.
if not get(args.job, 'body') then redis.call('DEL', job_key(args.job)) end
