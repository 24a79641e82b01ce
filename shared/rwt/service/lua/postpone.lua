-- Gives back a unit that can't run now, as when its data server is away, for the sweeper to send
-- again. The job fails once that has gone on for too long.
local job = args.job
local unit = not is_over(job) and read_unit(job, args.unit)
if not unit then return end
unit.holder, unit.retry_at, unit.away_since = nil, now + args.tick, unit.away_since or now
if now > unit.away_since + args.patience then
  stop(job, 'failed', args.error_type, args.error)
else
  write_unit(job, args.unit, unit)
end
