"""Face tracking on Google's MediaPipe models, which run on LiteRT.

The `mediapipe` package would save the plumbing, but it sends usage metrics.
"""
