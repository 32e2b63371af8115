"""Speed and memory, with both sides of each ratio measured in one run."""
