"""What happens, step by step, when the user asks for something."""
