"""Opening the marts of a store or of an id, choosing what to read, and the SQL macros."""
