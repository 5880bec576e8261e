"""The review page, the check at entry and the look-ups: one application over a file run or a stream."""
