"""Converts the zoo with mo and with OpenVINO's ovc in one run, and reports both."""
