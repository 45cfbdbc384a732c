"""`repeat.py WORKERS`: runs total.py twelve times, each in a new process, and counts the different totals."""

import subprocess
import sys
from pathlib import Path

RUNS = 12

if __name__ == "__main__":
    command = [sys.executable, "-S", str(Path(__file__).with_name("total.py")), sys.argv[1]]
    totals = {subprocess.check_output(command, text=True).strip() for _ in range(RUNS)}
    print(*sorted(totals), sep="\n")
    print(f"distinct totals: {len(totals)} in {RUNS} runs")
