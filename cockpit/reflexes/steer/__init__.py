"""Steer: tells an easy step from one that needs the primary model."""
