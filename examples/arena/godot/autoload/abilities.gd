extends Node
## Dash and heal, and when this player may use them again.

var dash_at: float = 0
var heal_at: float = 0


func dash() -> void:
	if Net.until(dash_at) == 0 and Movement.direction != Vector2.ZERO:
		_client_request_dash.rpc_id(1)


func heal() -> void:
	if Net.until(heal_at) == 0:
		_client_request_heal.rpc_id(1)


@rpc("any_peer", "reliable")
func _client_request_dash() -> void:
	pass


@rpc("any_peer", "reliable")
func _client_request_heal() -> void:
	pass


@rpc("authority", "reliable")
func _broadcast_cooldowns(dash_in: float, heal_in: float) -> void:
	dash_at = Net.now() + dash_in
	heal_at = Net.now() + heal_in
