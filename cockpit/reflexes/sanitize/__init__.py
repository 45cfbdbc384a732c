"""Sanitize: finds secrets and injected instructions in text that is on its way to an agent."""
