"""Runs commands in copies of a project, confined by the operating system."""
