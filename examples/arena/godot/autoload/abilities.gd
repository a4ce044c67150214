extends Node
## Dash, throw and heal, when this player may use them again, and the darts that are in the air.

signal dashed(at: Vector2, direction: Vector2)

const DASH_STAMINA: int = 30

var dash_at: float = 0
var throw_at: float = 0
var heal_at: float = 0
## By id. Each has its thrower, where and when it started, and its velocity.
var darts: Dictionary[int, Dictionary] = {}


func _ready() -> void:
	Net.left.connect(func() -> void: darts.clear())


func dash() -> void:
	if Energy.stamina < DASH_STAMINA:
		Net.refused.emit("Steer", "resource") # the server only drops such a press
	elif Net.until(dash_at) == 0 and Movement.direction != Vector2.ZERO:
		_client_request_press.rpc_id(1, Movement.direction, true, false, Aim.direction)


func throw() -> void:
	if Net.until(throw_at) == 0:
		_client_request_press.rpc_id(1, Movement.direction, false, true, Aim.direction)


func heal() -> void:
	if Net.until(heal_at) == 0:
		_client_request_heal.rpc_id(1)


@rpc("any_peer", "reliable")
func _client_request_press(_direction: Vector2, _dash: bool, _throw: bool, _aim: Vector2) -> void:
	pass


@rpc("any_peer", "reliable")
func _client_request_heal() -> void:
	pass


@rpc("authority", "reliable")
func _broadcast_cooldowns(dash_in: float, throw_in: float) -> void:
	dash_at = Net.now() + dash_in
	throw_at = Net.now() + throw_in


@rpc("authority", "reliable")
func _broadcast_heal_cooldown(heal_in: float) -> void:
	heal_at = Net.now() + heal_in


@rpc("authority", "reliable")
func _broadcast_dashed(at: Vector2, direction: Vector2) -> void:
	dashed.emit(at, direction)


@rpc("authority", "reliable")
func _broadcast_dart(id: int, thrower: int, from: Vector2, velocity: Vector2) -> void:
	darts[id] = {"thrower": thrower, "from": from, "start": Net.now(), "velocity": velocity}


@rpc("authority", "reliable")
func _broadcast_dart_gone(id: int) -> void:
	darts.erase(id)
