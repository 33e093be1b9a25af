"""What `import geomviz` offers. These functions take paths, sizes, Pillow images and arrays."""
