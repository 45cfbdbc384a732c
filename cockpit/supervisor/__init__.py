"""The one process per lab that delivers prompts. It also takes in mail, tracks agents and advances rounds."""
