"""Finding sources and quoting them: search, excerpts, the handbook, and the check of each quotation."""
