"""A real shift, followed event by event."""
