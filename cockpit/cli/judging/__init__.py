"""Commands that judge an investigation: scores, the contest of hypotheses, and programs."""
