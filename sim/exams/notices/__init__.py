"""What each student is told: their seat, and what has changed since the last issue."""
