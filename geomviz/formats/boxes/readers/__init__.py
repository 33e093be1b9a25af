"""The formats that geomviz reads and does not write. Each is a `Reader` in the table of `known`."""
