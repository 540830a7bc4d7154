"""What a session shows, a part for each tool. Each redoes only the work whose inputs differ."""
