extends Node2D
## A bullet. The server flies it and decides what it hits.

const RADIUS: float = 8.0


func _draw() -> void:
	draw_circle(Vector2.ZERO, RADIUS, Color("ffd166"), true, -1, true)
