-- Notes how much memory the servers have and use. `readings` has a Memory under each number, from 1.
measure(args.readings)
