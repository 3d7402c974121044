"""Pictures and video in, exports and previews out, the Python API and the command line. No bpy."""
