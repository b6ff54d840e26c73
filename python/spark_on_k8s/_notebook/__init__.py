"""What belongs to the user's kernel: its display, its cells and its files."""
