extends Node2D
## A player's body, named by its peer id. ServerSync brings `position` and `velocity`, and OwnerSync carries
## `look` and `animation` from the owner to the others.

enum Pose { IDLE, RUN, STRIKE }

const Style := preload("res://ui/style.gd")
const RADIUS: float = 16
const STEP_EVERY: float = 0.22

var velocity: Vector2 = Vector2.ZERO
var look: float = 0
var animation: int = Pose.IDLE

var id: int = 0
## Where it is drawn, which trails `position` to hide the gaps between updates.
var shown: Vector2 = Vector2.ZERO

var _next_step: float = 0
var _strike_until: float = 0


func _enter_tree() -> void:
	id = name.to_int()
	$OwnerSync.set_multiplayer_authority(id)


func _ready() -> void:
	shown = position
	Cosmetics.flashed.connect(_on_flashed)


func _process(delta: float) -> void:
	shown = position if shown.distance_to(position) > 150 else shown.lerp(position, 1 - exp(-30 * delta))
	if id == Net.me and Net.online():
		_perform()
	queue_redraw()


func _perform() -> void:
	look = position.angle_to_point(Aim.pointer)
	var running: bool = velocity.length() > 20
	animation = Pose.STRIKE if Net.until(_strike_until) > 0 else Pose.RUN if running else Pose.IDLE
	if running and Net.until(_next_step) == 0:
		_next_step = Net.now() + STEP_EVERY
		Cosmetics.step()


func _on_flashed(by: int, _angle: float) -> void:
	if by == id:
		_strike_until = Net.now() + 0.15


func _draw() -> void:
	var color: Color = Style.team_color(Lobby.team_of(id))
	var at: Vector2 = shown - position
	if not Health.alive(id):
		draw_line(at + Vector2(-9, -9), at + Vector2(9, 9), color.darkened(0.3), 4, true)
		draw_line(at + Vector2(9, -9), at + Vector2(-9, 9), color.darkened(0.3), 4, true)
		return
	draw_circle(at + Vector2(0, 4), RADIUS + 1, Color(0, 0, 0, 0.3))
	draw_set_transform(at, look + (sin(Net.now() * 16) * 0.12 if animation == Pose.RUN else 0.0))
	_draw_weapon(Vector2(8 if animation == Pose.STRIKE else 0, 0))
	draw_circle(Vector2.ZERO, RADIUS, color.darkened(0.2), true, -1, true)
	draw_arc(Vector2.ZERO, RADIUS, 0, TAU, 32, Style.TEXT if id == Net.me else color, 2, true)
	draw_arc(Vector2.ZERO, 9, -0.9, 0.9, 12, Style.BACK, 5, true)
	draw_set_transform(at)
	Style.bar(self, Rect2(-18, -28, 36, 5), Health.points[id] / Health.FULL, Style.HEALTH)
	Style.text(self, Vector2(0, -33), Lobby.name_of(id), 12, Style.TEXT if id == Net.me else color)


func _draw_weapon(thrust: Vector2) -> void:
	match Inventory.weapons.get(id, ""):
		"sword":
			draw_line(thrust + Vector2(8, 12), thrust + Vector2(40, 8), Style.TEXT, 3, true)
			draw_line(thrust + Vector2(16, 5), thrust + Vector2(18, 17), Style.GOLD, 3, true)
		"bow":
			draw_arc(thrust + Vector2(8, 0), 20, -1, 1, 16, Style.GOLD, 3, true)
			draw_line(thrust + Vector2(19, -17), thrust + Vector2(19, 17), Style.TEXT, 1, true)
		"staff":
			draw_line(thrust + Vector2(0, 14), thrust + Vector2(32, 9), Style.FAINT, 3, true)
			draw_circle(thrust + Vector2(34, 9), 5, Style.MANA, true, -1, true)
