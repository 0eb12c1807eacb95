"""The conversation of a task run, read from its flow file."""
