import bpy

bpy.context.object.flowing_stipple_preset = """{
  "settings": {
    "count": 20000,
    "flow_speed": 0,
    "rows": 1,
    "detail": 0.5,
    "size_by_tone": 0.9,
    "tone_response": "open",
    "gamma": 1.15
  },
  "look": {
    "shape": "dashes",
    "dash_length": 4,
    "color": "#0d211d",
    "paper": "#f1ecd9"
  }
}"""
