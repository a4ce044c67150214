extends "res://thing.gd"

var gold := 0


func _enter_tree() -> void:
	$Input.set_multiplayer_authority(name.to_int())


@rpc("any_peer", "reliable")
func honk() -> void:
	Net.note([name, "honk"])
