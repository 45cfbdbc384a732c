"""Fails unless six runs of total.py, each in a new process, print the same total."""

import subprocess
import sys

if __name__ == "__main__":
    totals = {subprocess.check_output([sys.executable, "-S", "total.py", "4"], text=True).strip() for _ in range(6)}
    print(*sorted(totals), sep="\n")
    sys.exit(len(totals) > 1)
