"""The project's own tests."""

import csv
import subprocess
import sys
import unittest
from decimal import Decimal
from pathlib import Path


class Total(unittest.TestCase):
    def test_it_is_right_to_the_cent(self) -> None:
        exact = sum(Decimal(amount) for _, amount in csv.reader(Path("invoices.csv").read_text().splitlines()))
        printed = subprocess.check_output([sys.executable, "-S", "total.py", "4"], text=True)
        self.assertEqual(f"{float(printed):.2f}", f"{exact:.2f}")
