extends Node2D

var open := false


@rpc("any_peer", "reliable")
func knock() -> void:
	Net.note([name, "knock"])


@rpc("reliable")
func creak() -> void:
	Net.note([name, "creak"])
