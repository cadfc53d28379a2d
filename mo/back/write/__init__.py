"""The files of an IR: names, XML, weights and mapping."""
