## Loads every script of a project, so that the engine reports those that do not compile.
## Godot's own --check-only takes one script and does not know the names of autoloads.
extends SceneTree


func _initialize() -> void:
	var autoloads: Array[Node] = root.get_children()
	for autoload: Node in autoloads:
		root.remove_child(autoload) # before it is ready and starts the game
	_compile("res://")
	for autoload: Node in autoloads:
		autoload.free()
	quit()


func _compile(folder: String) -> void:
	for file: String in DirAccess.get_files_at(folder):
		if file.get_extension() == "gd":
			load(folder.path_join(file))
	for child: String in DirAccess.get_directories_at(folder):
		_compile(folder.path_join(child))
