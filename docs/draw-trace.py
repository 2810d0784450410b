#!/usr/bin/env python3
"""Draws trace.svg: python3 docs/draw-trace.py trace.json > docs/trace.svg"""

import json
import sys
from html import escape

WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 920, 120, 16, 46, 44, 28
COLOURS = ["#2a7f62", "#b4452c", "#3b5fb0", "#8a4fa3"]
PARK = "#e4e4e4"

with open(sys.argv[1], encoding="utf-8") as file:
    events = json.load(file)["traceEvents"]
tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
slices = [event for event in events if event["ph"] == "X"]
end = max(event["ts"] + event["dur"] for event in slices)
axis = TOP + ROW * len(tracks)


def x(micros):
    return LEFT + (WIDTH - LEFT - RIGHT) * micros / end


def y(event):
    return TOP + ROW * list(tracks).index(event["tid"])


def text(left, top, words, style=""):
    print(f'<text x="{left:.1f}" y="{top}" {style}>{escape(words)}</text>')


def box(left, top, width, height, colour):
    print(f'<rect x="{left:.1f}" y="{top}" width="{width:.1f}" height="{height}" fill="{colour}"/>')


print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {axis + 56}"')
print('  font-family="sans-serif" font-size="13" fill="#222">')
box(0, 0, WIDTH, axis + 56, "#fff")
for row, name in enumerate(tracks.values()):
    text(LEFT - 10, TOP + ROW * row + 19, name, 'text-anchor="end"')

legend = {"parked": PARK}
for event in slices:
    name = "parked" if event["cat"] == "park" else event["args"].get("name", event["name"])
    colour = legend.setdefault(name, COLOURS[(len(legend) - 1) % len(COLOURS)])
    box(x(event["ts"]), y(event), x(event["dur"]) - LEFT, BAR, colour)
    if event["cat"] == "detached":
        words = f"{name}, {event['dur'] / 1000:.1f} ms more"
        text(x(event["ts"]) + 8, y(event) + 19, words, 'fill="#fff"')

for event in events:
    if event["cat"] == "hand-off":
        box(x(event["ts"]) - 0.5, TOP - 22, 1, axis - TOP + 22 - (ROW - BAR), "#222")
        text(x(event["ts"]) + 5, TOP - 11, f"hand-off: {event['args']['cause']}")

for micros in range(0, int(end), 5000):
    box(x(micros), axis - 10, 1, 5, "#222")
    text(x(micros), axis + 10, f"{micros // 1000} ms", 'text-anchor="middle"')
for place, (name, colour) in enumerate(legend.items()):
    box(LEFT + 130 * place, axis + 28, 12, 12, colour)
    text(LEFT + 130 * place + 18, axis + 39, name)
print("</svg>")
