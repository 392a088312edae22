"""What a file holds besides its pixels: the little that is kept, and the rest, which is named."""
