"""From raw text to tokens, tags and numerals."""
