"""Does a lesson from one task save tool calls in the next?"""
