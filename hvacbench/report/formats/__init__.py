"""One file for each format that a document is written in. Each escapes text by its own rules."""
