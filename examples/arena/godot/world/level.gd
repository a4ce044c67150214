extends Node2D
## Draws the level from its own collision shapes and markers, which are also what the server imports.

const Style := preload("res://ui/style.gd")
const FLOOR: Rect2 = Rect2(-480, -280, 960, 560)
const TILE: int = 40


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	draw_rect(FLOOR, Color("141828"))
	for x: int in range(FLOOR.position.x, FLOOR.end.x, TILE):
		draw_line(Vector2(x, FLOOR.position.y), Vector2(x, FLOOR.end.y), Color("1b2034"))
	for y: int in range(FLOOR.position.y, FLOOR.end.y, TILE):
		draw_line(Vector2(FLOOR.position.x, y), Vector2(FLOOR.end.x, y), Color("1b2034"))
	for team: int in 2:
		for marker: Marker2D in get_tree().get_nodes_in_group(["red_spawn", "blue_spawn"][team]):
			draw_style_box(Style.box(Color(Style.TEAMS[team], 0.1)), Rect2(marker.position, Vector2.ZERO).grow(26))
	_draw_hill($Hill/Shape.shape.radius, Style.team_color(Match.holder))
	for wall: CollisionShape2D in $Walls.get_children():
		var rect: Rect2 = wall.transform * wall.shape.get_rect()
		draw_rect(rect, Color("364063"))
		if rect.size[rect.size.min_axis_index()] > 12:
			draw_rect(Rect2(rect.position, Vector2(rect.size.x, 4)), Color("56638f"))
			draw_rect(Rect2(rect.position.x, rect.end.y, rect.size.x, 5), Color(0, 0, 0, 0.3))
	for pickup: int in Pickups.lying:
		_draw_pickup(Pickups.lying[pickup], pickup == Pickups.at_hand())


func _draw_hill(radius: float, color: Color) -> void:
	draw_circle($Hill.position, radius, Color(color, 0.12))
	draw_arc($Hill.position, radius, 0, TAU, 64, color, 2, true)
	for dash: int in 12:
		var from: float = dash * TAU / 12 + Net.now() * 0.3
		draw_arc($Hill.position, radius - 10, from, from + 0.25, 6, Color(color, 0.4), 3, true)
	draw_arc($Hill.position, 14, 0, TAU, 5, Color(color, 0.4), 2, true)


func _draw_pickup(pickup: Dictionary, at_hand: bool) -> void:
	var at: Vector2 = pickup.position + Vector2(0, sin(Net.now() * 3) * 2)
	var color: Color = Style.GOLD if pickup.kind == "coins" else Style.HEALTH
	draw_circle(at, 17, Color(color, 0.1))
	draw_circle(at, 9, color, true, -1, true)
	if pickup.kind == "coins":
		draw_arc(at, 5, 0, TAU, 16, color.darkened(0.35), 1.5, true)
	else:
		draw_rect(Rect2(at + Vector2(-3, -14), Vector2(6, 7)), color.lightened(0.5))
	if at_hand:
		Style.text(self, at + Vector2(0, 32), "E: take", 12, color)
