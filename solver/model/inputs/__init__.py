"""All that one frame reads: pictures, meshes, forces and areas, and which settings then apply."""
