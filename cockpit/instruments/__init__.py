"""Pure functions that judge an investigation: scores, tests worth running, calibration, similarity."""
