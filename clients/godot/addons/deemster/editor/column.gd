@tool
extends VBoxContainer
## A half of the dock: a row of buttons, a line that says how its task stands, and what the task has to show.

## The command has to be looked for again.
signal command_missed

const DeemsterSettings = preload("settings.gd")
const DeemsterTask = preload("task.gd")

var task: DeemsterTask = DeemsterTask.new()
var status: Label = Label.new()

var _row: HBoxContainer = HBoxContainer.new()


func _init() -> void:
	size_flags_horizontal = SIZE_EXPAND_FILL
	status.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	status.max_lines_visible = 3
	status.mouse_filter = MOUSE_FILTER_PASS # for its tooltip, which has the whole text
	for child: Node in [task, _row, status]:
		add_child(child)


func _add_button(text: String, tooltip: String, pressed: Callable) -> Button:
	var button: Button = Button.new()
	button.text = text
	button.tooltip_text = tooltip
	button.pressed.connect(pressed)
	_row.add_child(button)
	return button


func _tell(text: String) -> void:
	status.text = text
	status.tooltip_text = text
	status.remove_theme_color_override("font_color")


func _complain(problem: String) -> void:
	_tell("Error: " + problem)
	status.add_theme_color_override("font_color", EditorInterface.get_editor_theme().get_color("error_color", "Editor"))


## Starts the task on the files as the editor shows them, and reports whether it runs.
func _start(request: Dictionary) -> bool:
	var command: String = DeemsterSettings.find_command()
	if command.is_empty():
		command_missed.emit()
		return false
	if EditorInterface.get_editor_settings().get_setting("run/auto_save/save_before_running"):
		_save_files()
	task.start(command, request.merged(DeemsterSettings.request()))
	return task.running


func _save_files() -> void:
	EditorInterface.save_all_scenes()
	var scene: Node = EditorInterface.get_edited_scene_root()
	if scene != null and scene.scene_file_path: # a plug-in can have the scripts saved only along with a scene
		EditorInterface.save_scene_as(scene.scene_file_path, false)
