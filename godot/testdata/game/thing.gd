## What is spawned says when it comes and goes.
extends Node


func _ready() -> void:
	Net.note(["+" + name])


func _exit_tree() -> void:
	Net.note(["-" + name])
