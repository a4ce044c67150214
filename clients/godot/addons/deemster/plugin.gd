@tool
extends EditorPlugin
## Adds the dock to the bottom of the editor. The add-on's classes work whether or not this is enabled.

const DeemsterDock = preload("editor/dock.gd")
const DeemsterSettings = preload("editor/settings.gd")

var _dock: DeemsterDock


func _enter_tree() -> void:
	DeemsterSettings.declare()
	_dock = DeemsterDock.new()
	add_control_to_bottom_panel(_dock, "Deemster")


func _exit_tree() -> void:
	remove_control_from_bottom_panel(_dock)
	_dock.free() # which stops its tasks
