extends Node2D


func _ready() -> void:
	$Factory.spawn_function = _make
	$Scripted.add_spawnable_scene("res://barrel.tscn")
	$Scripted.add_spawnable_scene("res://gem.tscn")
	$Scripted.spawn_path = ^"../Made"


func _make(data: Variant) -> Node:
	var gem: Node = load("res://gem.tscn").instantiate()
	gem.data = data
	return gem


@rpc("any_peer", "reliable")
func wave(text: String) -> void:
	Net.note(["wave", text])
