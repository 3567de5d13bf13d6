"""The topic of `up`: a Redis stream in place of Kafka's."""
