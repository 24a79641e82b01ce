"""What producer and workers share: settings, job messages and the state kept in Redis."""
