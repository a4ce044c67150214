extends Node2D


func _ready() -> void:
	Net.note(["in", scene_file_path.get_file().get_basename()])
	if Levels.report:
		Levels.loaded.rpc_id(1)


@rpc("reliable")
func banner(text: String) -> void:
	Net.note(["banner", text])


@rpc("any_peer", "reliable")
func pull() -> void:
	Net.note(["pull"])
