@tool
extends "column.gd"
## Starts and stops the project's server, and shows what that prints.

const DeemsterOutput = preload("output.gd")

## After these seconds, a server that has not stopped may be killed.
const _STOP_PATIENCE: float = 20.0

var button: Button
var inspector: Button
var learn: CheckBox = CheckBox.new()
var flags: LineEdit = LineEdit.new()
var description: Label = Label.new()
var output: DeemsterOutput = DeemsterOutput.new()
var inspector_url: String = ""

var _describing: DeemsterTask = DeemsterTask.new()
var _outdated: bool = false
var _patience: Timer = Timer.new()
var _failed: bool = false


func _init() -> void:
	super()
	button = _add_button("Start", "Starts or stops the server. It also stops when the editor closes.", _toggle)
	inspector = _add_button("Inspector", "Opens a web page that shows the server's players, and what it has refused.", _open_inspector)
	inspector.disabled = true
	learn.text = "Learn rules"
	learn.tooltip_text = "Play honestly, and do all that the game allows. Stop then writes rules.json, and the next Start enforces it."
	learn.visible = false
	flags.placeholder_text = "Flags, such as --listen :7000"
	flags.tooltip_text = "More flags for the server. They are kept in project.godot, and exported with it, so put no secret here."
	flags.size_flags_horizontal = SIZE_EXPAND_FILL
	flags.text_submitted.connect(_save_flags.unbind(1))
	flags.focus_exited.connect(_save_flags)
	_row.add_child(learn)
	_row.add_child(flags)
	description.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	_row.add_sibling(description)
	output.size_flags_vertical = SIZE_EXPAND_FILL
	_patience.one_shot = true
	_patience.timeout.connect(_offer_kill)
	for child: Node in [output, _describing, _patience]:
		add_child(child)
	_tell("Stopped.")
	task.event_received.connect(_on_event)
	task.ended.connect(_on_ended)
	_describing.event_received.connect(_on_description)
	_describing.ended.connect(_on_described)


## Asks again what kind of server the project has.
func refresh() -> void:
	if not flags.has_focus():
		flags.text = ProjectSettings.get_setting(DeemsterSettings.FLAGS, "")
	var command: String = DeemsterSettings.find_command()
	_outdated = _describing.running
	if command and not task.running and not _describing.running:
		_describing.start(command, DeemsterSettings.request().merged({task = "describe"}))


func _on_description(event: Dictionary) -> void:
	if event.kind != "output":
		description.text = "Error: " + event.text if event.kind == "failed" else event.text
		learn.visible = event.get("can_learn", false)


func _on_described() -> void:
	if _outdated:
		refresh()


func _save_flags() -> void:
	if flags.text != ProjectSettings.get_setting(DeemsterSettings.FLAGS, ""):
		ProjectSettings.set_setting(DeemsterSettings.FLAGS, flags.text)
		ProjectSettings.save()


func _toggle() -> void:
	if task.stopping:
		task.kill()
	elif task.running:
		task.stop()
		button.disabled = true
		_patience.start(_STOP_PATIENCE)
		_tell("Stopping...")
	else:
		_start_server()


func _start_server() -> void:
	_save_flags()
	_failed = false
	output.clear_lines()
	if _start({task = "start", learn = learn.visible and learn.button_pressed}):
		button.text = "Stop"
		learn.disabled = true
		flags.editable = false
		_tell("Starting...")


func _offer_kill() -> void:
	button.text = "Kill"
	button.disabled = false
	_tell("It has not stopped yet. Kill ends it at once, and what it has not saved is lost.")


func _on_event(event: Dictionary) -> void:
	match event.kind:
		"server":
			_on_description(event)
		"output":
			output.add_line(event.text)
		"players":
			if not task.stopping:
				_tell("Running. Players join at " + event.text)
		"inspector":
			_set_inspector(event.text)
		"trouble":
			_complain(event.text)
		"down":
			_set_inspector("")
			_complain(event.text)
		"failed":
			_failed = true
			output.add_line(event.text)
			_complain(event.text)


func _on_ended() -> void:
	_patience.stop()
	_set_inspector("")
	button.text = "Start"
	button.disabled = false
	learn.disabled = false
	flags.editable = true
	if not _failed:
		_tell("Stopped.")
	refresh() # a guard may have written its rules


func _set_inspector(url: String) -> void:
	inspector_url = url
	inspector.disabled = url.is_empty()


func _open_inspector() -> void:
	OS.shell_open(inspector_url)
