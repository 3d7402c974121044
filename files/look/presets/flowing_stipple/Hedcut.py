import bpy

bpy.context.object.flowing_stipple_preset = """{
  "settings": {
    "count": 14000,
    "flow_speed": 0.015,
    "rows": 1,
    "detail": 0.6,
    "size_by_tone": 0.45,
    "tone_response": "open",
    "gamma": 1.25
  },
  "look": {
    "uneven_outline": 0.35,
    "uneven_size": 0.15,
    "color": "#16130f",
    "paper": "#fbf8f1"
  }
}"""
