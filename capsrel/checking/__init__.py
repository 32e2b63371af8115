"""`check`: which numerals of a draft look wrong."""
