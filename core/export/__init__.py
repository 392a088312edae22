"""The export of one file or many: the one path for the window and the command line."""
