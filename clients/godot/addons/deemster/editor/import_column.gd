@tool
extends "column.gd"
## Runs the import, and shows what a cheater could do.

const DeemsterFindings = preload("findings.gd")

var button: Button
var findings: DeemsterFindings = DeemsterFindings.new()

var _warnings: Array[Dictionary] = []


func _init() -> void:
	super()
	button = _add_button("Import", "Writes godot.json, which lists this project's RPCs and synchronizers for the server.", _import)
	findings.size_flags_vertical = SIZE_EXPAND_FILL
	add_child(findings)
	_tell("Import to see what a cheater could do in this project.")
	task.event_received.connect(_on_event)
	task.ended.connect(button.set_disabled.bind(false))


func _import() -> void:
	if _start({task = "import"}):
		button.disabled = true
		findings.clear()
		_warnings.clear()
		_tell("Godot is reading a copy of the project...")


func _on_event(event: Dictionary) -> void:
	match event.kind:
		"output":
			_warnings.append({heading = event.text})
			findings.show_sections(_warnings)
		"findings":
			findings.show_sections(event.sections + _warnings)
			_tell(event.text + " Click a finding to open it.")
		"failed":
			_complain(event.text)
