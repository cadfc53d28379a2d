"""Tells what a conversion did: as plain data, and from that as JSON, JUnit or a page."""
