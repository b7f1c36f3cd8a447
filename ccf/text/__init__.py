"""Working with raw text."""
