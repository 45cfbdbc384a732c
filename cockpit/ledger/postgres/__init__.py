"""The store of a team: one PostgreSQL database. Only `address` can be imported without psycopg."""
