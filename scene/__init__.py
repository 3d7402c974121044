"""Blender data: properties, picture sources, the point mesh, nodes, handlers and bakes."""
