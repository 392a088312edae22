"""Draw, render, check, draw again or cover: the one loop that decides what becomes of a face."""
