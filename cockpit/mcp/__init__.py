"""The stdio MCP server, through which agents use the lab."""
