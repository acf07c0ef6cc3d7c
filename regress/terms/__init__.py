"""What is fitted: `parse` turns text into an `expression`, and `choose` turns the options into a `model`."""
