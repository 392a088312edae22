"""The window: Qt views over plain state objects."""
