"""Reading a topic, and writing to one."""
