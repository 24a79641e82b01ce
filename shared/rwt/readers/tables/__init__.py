"""Tables: splitting their rows, and telling which columns hold the edges."""
