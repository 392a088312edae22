"""Running networks on a GPU, with torch. Importing a module of this folder takes seconds."""
