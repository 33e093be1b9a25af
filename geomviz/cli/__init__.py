"""The commands. Each reads its flags, calls the API and prints."""
