"""The slow work, and the threads that keep it away from the window."""
