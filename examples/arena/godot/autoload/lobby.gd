extends Node
## Who is here, on which team, and who is ready.
##
## As in every autoload, a `_client_request_*` is empty because the server answers it, and state changes only
## in a `_broadcast_*`.

signal changed
signal member_left(id: int)

const NO_TEAM: int = -1
const TEAM_NAMES: Array[String] = ["Red", "Blue"]

var members: Dictionary[int, Dictionary] = {}


func _ready() -> void:
	Net.left.connect(func() -> void:
		for id: int in members.keys():
			_broadcast_member_left(id))


func name_of(id: int) -> String:
	return members[id].name if id in members else "?"


func team_of(id: int) -> int:
	return members[id].team if id in members else NO_TEAM


func is_ready(id: int) -> bool:
	return id in members and members[id].ready


func choose_team(team: int) -> void:
	_client_request_team.rpc_id(1, team)


func set_ready(on: bool) -> void:
	_client_request_ready.rpc_id(1, on)


@rpc("any_peer", "reliable")
func _client_request_team(_team: int) -> void:
	pass


@rpc("any_peer", "reliable")
func _client_request_ready(_on: bool) -> void:
	pass


@rpc("authority", "reliable")
func _broadcast_member(id: int, player_name: String, team: int, player_ready: bool) -> void:
	members[id] = {"name": player_name, "team": team, "ready": player_ready}
	changed.emit()


@rpc("authority", "reliable")
func _broadcast_member_left(id: int) -> void:
	members.erase(id)
	member_left.emit(id)
	changed.emit()
