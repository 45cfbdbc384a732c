"""Benchmarks. Each module's `run()` yields (name, measured, target, unit), where lower is better."""

import os

# The user's own environment, for installing things. The benchmarks themselves run in a throw-away one.
OUTSIDE = dict(os.environ)
