"""A video's sound: reading it in step with the frames, and writing it."""
