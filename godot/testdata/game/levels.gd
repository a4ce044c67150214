## Loads levels as a game does: when the server says so, and perhaps slowly.
extends Node

var delay := 0.0
var report := false


func open(file: String) -> void:
	if delay > 0:
		await get_tree().create_timer(delay).timeout
	get_tree().change_scene_to_file("res://%s.tscn" % file)


@rpc("reliable")
func load_level(file: String) -> void:
	Net.note(["load", file])
	open(file)


@rpc("any_peer", "reliable")
func loaded() -> void:
	pass
