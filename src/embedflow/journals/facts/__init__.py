"""What is known of each journal beside its articles: open access, fee, speed, rank, indexes."""
