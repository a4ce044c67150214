extends "res://thing.gd"

var mood := ""


func _enter_tree() -> void:
	set_multiplayer_authority(name.to_int())
	if has_node("Server"):
		$Server.set_multiplayer_authority(1)


@rpc("reliable")
func emote(text: String) -> void:
	Net.note(["emote", text, "from", multiplayer.get_remote_sender_id()])


@rpc("reliable")
func teleport(to: Vector2) -> void:
	Net.note(["teleport", to])
