region: south
