"""Running the chapters, rendering them, and checking their results."""
