extends Node


@rpc("any_peer", "reliable")
func inherited(text: String) -> void:
	Net.note(["inherited", text])
