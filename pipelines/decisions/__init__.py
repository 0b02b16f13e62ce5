"""What every decision problem shares: training into a run folder, choosing, and testing."""
