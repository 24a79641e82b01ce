"""What stands close to the machine: compiling, vector lanes, threads and memory."""
