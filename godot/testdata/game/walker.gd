extends "res://thing.gd"


@rpc("reliable")
func title(text: String) -> void:
	Net.note([name, "title", text])
