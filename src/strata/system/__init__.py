"""What every stage stands on: processes, files, the cache, and what the host has."""
