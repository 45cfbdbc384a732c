"""Commands that change an artifact, or bring evidence to it."""
