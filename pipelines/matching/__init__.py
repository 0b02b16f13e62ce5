"""The matching stage and its commands. Nothing is imported here, to keep `--help` quick."""
