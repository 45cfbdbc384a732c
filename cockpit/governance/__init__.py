"""Governed learning: corrections become rules only with evidence, a named person, a test and a signed release."""
