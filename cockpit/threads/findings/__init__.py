"""What is held against the hypotheses: outside evidence, experiments, and predictions locked before them."""
