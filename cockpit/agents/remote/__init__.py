"""Agents on other hosts: where each belongs, its state and screen from afar, and requests to its host."""
