"""The talk with the executable, which holds the rules and does the work."""
