"""Compile the kernels before a parallel run, in which each process would do so at the same time.

    python -m tests.warm_up

The walk's kernels take longest, so another process prepares the rest meanwhile.
"""

import subprocess
import sys

import rwt

LOAD_KERNELS = "from rwt_workers.kernels import load_kernels; load_kernels()"


def main():
    with subprocess.Popen([sys.executable, "-c", LOAD_KERNELS]) as walks:
        # Collecting leaves bytecode on disk, of the tests and of all that they import.
        subprocess.run([sys.executable, "-m", "pytest", "--collect-only"], capture_output=True)
        ring = [(node, (node + 1) % 9) for node in range(9)]
        rwt.match(ring, ring)
    sys.exit(walks.returncode)


if __name__ == "__main__":
    main()
