"""Tables, whatever they come in: telling which columns hold the edges."""
