@tool
extends RefCounted
## The dock's settings. Where the command is depends on the machine, so that is the editor's. The rest are the project's.

const COMMAND: String = "deemster/command/path"
const FOLDER: String = "deemster/server/folder"
const FLAGS: String = "deemster/server/flags"
const EXCLUDE: String = "deemster/import/exclude"


static func declare() -> void:
	var editor: EditorSettings = EditorInterface.get_editor_settings()
	if not editor.has_setting(COMMAND):
		editor.set_setting(COMMAND, "")
	editor.set_initial_value(COMMAND, "", false)
	editor.add_property_info({name = COMMAND, type = TYPE_STRING, hint = PROPERTY_HINT_GLOBAL_FILE})
	var defaults: Dictionary = {FOLDER: "", FLAGS: "", EXCLUDE: PackedStringArray()}
	for setting: String in defaults:
		if not ProjectSettings.has_setting(setting):
			ProjectSettings.set_setting(setting, defaults[setting])
		ProjectSettings.set_initial_value(setting, defaults[setting]) # so that project.godot has only what the user has set
		ProjectSettings.set_as_basic(setting, true)


## Returns the path of the deemster command, or "" if it is not to be found.
static func find_command() -> String:
	var chosen: String = EditorInterface.get_editor_settings().get_setting(COMMAND)
	if chosen:
		return chosen if FileAccess.file_exists(chosen) else ""
	var windows: bool = OS.get_name() == "Windows"
	var separator: String = ";" if windows else ":"
	var folders: PackedStringArray = OS.get_environment("PATH").split(separator)
	# An editor that the desktop has started lacks what a shell's profile adds to the PATH.
	folders.append(OS.get_environment("GOBIN"))
	folders.append(OS.get_environment("GOPATH").get_slice(separator, 0).path_join("bin"))
	folders.append(OS.get_environment("USERPROFILE" if windows else "HOME").path_join("go/bin"))
	if not windows:
		folders.append_array(["/usr/local/bin", "/opt/homebrew/bin"])
	for folder: String in folders:
		var path: String = folder.path_join("deemster.exe" if windows else "deemster")
		if folder.is_absolute_path() and FileAccess.file_exists(path):
			return path
	return ""


## Returns what the command has to know for any task.
static func request() -> Dictionary:
	return {
		project = ProjectSettings.globalize_path("res://"),
		godot = OS.get_executable_path(),
		folder = ProjectSettings.get_setting(FOLDER, ""),
		flags = ProjectSettings.get_setting(FLAGS, ""),
		exclude = ProjectSettings.get_setting(EXCLUDE, []),
	}
