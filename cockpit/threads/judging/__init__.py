"""Joins the instruments to the ledger: scores, the arena, priors, calibration and research programs."""
