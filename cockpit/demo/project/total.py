"""Adds up the invoices. The total should be the same on every run, and it is not."""

import csv
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def total(workers: int) -> float:
    with Path(__file__).with_name("invoices.csv").open() as file:
        amounts = dict(csv.reader(file))
    unique = set(amounts)
    result = 0.0
    with ThreadPoolExecutor(workers) as pool:
        for amount in pool.map(lambda invoice: float(amounts[invoice]), unique):
            result += amount
    return result


if __name__ == "__main__":
    print(repr(total(int(sys.argv[1]))))
