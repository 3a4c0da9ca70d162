"""What the book and `analyze` share: pages, wording, settings, the output folder and saved models."""
