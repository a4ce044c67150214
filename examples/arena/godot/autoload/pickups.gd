extends Node
## What lies on the floor.

## A little under the server's reach, so that an honest request is seldom refused.
const REACH: float = 42

var lying: Dictionary[int, Dictionary] = {}


func _ready() -> void:
	Net.left.connect(func() -> void: lying.clear())


## Returns the pick-up that this player can reach, or 0.
func at_hand() -> int:
	var me: Node2D = Movement.fighter(Net.me)
	for pickup: int in lying:
		if me and me.position.distance_to(lying[pickup].position) <= REACH:
			return pickup
	return 0


func take() -> void:
	if at_hand() != 0:
		_client_request_take.rpc_id(1, at_hand())


@rpc("any_peer", "reliable")
func _client_request_take(_pickup: int) -> void:
	pass


@rpc("authority", "reliable")
func _broadcast_pickup(pickup: int, kind: String, position: Vector2) -> void:
	lying[pickup] = {"kind": kind, "position": position}


@rpc("authority", "reliable")
func _broadcast_pickup_gone(pickup: int) -> void:
	lying.erase(pickup)
