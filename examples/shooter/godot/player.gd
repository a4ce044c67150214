extends Node2D
## A player, named by the peer id of its owner. The owner moves it, and the server checks the speed.

const RADIUS: float = 32.0
const SPEED: float = 300.0
const SCREEN: Vector2 = Vector2(1152, 648)
const OWN_COLOR: Color = Color("4fd6a8")
const OTHER_COLOR: Color = Color("5b7bb8")

# Remembered, because is_multiplayer_authority() logs an error once the connection has closed.
var own: bool = false


func _enter_tree() -> void:
	set_multiplayer_authority(name.to_int())


func _ready() -> void:
	own = is_multiplayer_authority()
	$You.visible = own
	if own:
		position = Vector2(randf_range(200, 950), 560)
		z_index = 1


func _process(delta: float) -> void:
	if not own:
		return
	position += Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down") * SPEED * delta
	position = position.clamp(Vector2(RADIUS, RADIUS), SCREEN - Vector2(RADIUS, RADIUS))


func _draw() -> void:
	var color: Color = OWN_COLOR if own else OTHER_COLOR
	draw_circle(Vector2.ZERO, RADIUS - 1, color.darkened(0.7))
	draw_arc(Vector2.ZERO, RADIUS - 1, 0, TAU, 64, color, 2, true)
	draw_colored_polygon([Vector2(0, -22), Vector2(17, 17), Vector2(0, 8), Vector2(-17, 17)], color)
