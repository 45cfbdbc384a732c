"""Pulse: notices work that goes round in circles."""
