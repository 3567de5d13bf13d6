"""From one record or row to a message. Files and Kafka share all of it."""
