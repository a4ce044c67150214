extends Node2D
## An enemy. The server walks it and keeps its hit points.

const MAX_HP: int = 30

@export var hp: int = MAX_HP:
	set(value):
		hp = value
		queue_redraw()


func _draw() -> void:
	draw_rect(Rect2(-32, -32, 64, 64), Color("e5566b"))
	for eye: float in [-20.0, 8.0]:
		draw_rect(Rect2(eye, -14, 12, 12), Color("3a1220"))
	draw_rect(Rect2(-20, 12, 40, 6), Color("3a1220"))

	draw_rect(Rect2(-32, -46, 64, 6), Color("2c3550"))
	draw_rect(Rect2(-32, -46, 64.0 * hp / MAX_HP, 6), Color("8fe06a"))
