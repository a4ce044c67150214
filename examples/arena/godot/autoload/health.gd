extends Node
## Everyone's health, and when this player is back from the dead.

const FULL: float = 100

var points: Dictionary[int, int] = {}
var respawn_at: float = 0


func _ready() -> void:
	Lobby.member_left.connect(func(id: int) -> void: points.erase(id))


func alive(id: int) -> bool:
	return points.get(id, 0) > 0


@rpc("authority", "reliable")
func _broadcast_health(id: int, hp: int, respawn_in: float) -> void:
	points[id] = hp
	if id == Net.me:
		respawn_at = Net.now() + respawn_in
