"""`make soak`: seeded mixes of verified loads and disturbances, on the debug kernel."""
