-- Notes how much memory the servers have and use.
measure(args.readings)
