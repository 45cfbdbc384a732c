"""Benchmarks. Each module's `run()` yields (name, measured, target, unit), where lower is better."""
