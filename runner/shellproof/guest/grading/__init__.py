"""The program that runs a case's commands in a grading container."""
