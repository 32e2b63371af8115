"""Named data sets, splits, and the prepared folder."""
