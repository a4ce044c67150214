extends Node
## Sends the direction that the player holds. Positions come back through each fighter's ServerSync.

const Fighter := preload("res://world/fighter.gd")

var direction: Vector2 = Vector2.ZERO


func _physics_process(_delta: float) -> void:
	if Net.online():
		_client_request_steer.rpc_id(1, direction) # again and again, so that a lost one does not matter


## Returns null for a player who is not here.
func fighter(id: int) -> Fighter:
	return get_node_or_null("/root/Main/Fighters/%d" % id)


@rpc("any_peer", "unreliable_ordered")
func _client_request_steer(_direction: Vector2) -> void:
	pass
