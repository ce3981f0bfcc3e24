"""The record, in words for people."""
