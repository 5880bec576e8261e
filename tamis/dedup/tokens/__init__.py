"""Records as words and N-grams in arrays, the form in which they are indexed and compared."""
