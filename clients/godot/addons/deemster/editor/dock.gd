@tool
extends MarginContainer
## The dock: the import beside the server, or else how to get the deemster command.

const DeemsterImportColumn = preload("import_column.gd")
const DeemsterServerColumn = preload("server_column.gd")
const DeemsterSettings = preload("settings.gd")

const _HEIGHT: float = 240.0
const _HOW_TO_INSTALL: String = """The dock needs the deemster command, and has not found it.

To install it, run "go install ./cmd/deemster" in a clone of Deemster, or unpack a release's archive for your system.
If you have it already, choose its file. The editor keeps that under Editor Settings > Deemster > Command."""

var importer: DeemsterImportColumn = DeemsterImportColumn.new()
var server: DeemsterServerColumn = DeemsterServerColumn.new()
var missing: VBoxContainer = VBoxContainer.new()

var _columns: HSplitContainer = HSplitContainer.new()
var _chooser: EditorFileDialog


func _init() -> void:
	name = "Deemster"
	auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	custom_minimum_size.y = _HEIGHT * EditorInterface.get_editor_scale()
	_columns.add_child(importer)
	_columns.add_child(server)
	add_child(_columns)
	_add_instructions()
	importer.command_missed.connect(_refresh)
	server.command_missed.connect(_refresh)
	visibility_changed.connect(_refresh, CONNECT_DEFERRED)
	ProjectSettings.settings_changed.connect(_refresh)
	EditorInterface.get_editor_settings().settings_changed.connect(_refresh)


func _notification(what: int) -> void:
	if what == NOTIFICATION_APPLICATION_FOCUS_IN: # the user may have installed the command, or written a server
		_refresh()


func _add_instructions() -> void:
	var text: Label = Label.new()
	text.text = _HOW_TO_INSTALL
	text.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	var choose: Button = Button.new()
	choose.text = "Choose the file..."
	choose.size_flags_horizontal = SIZE_SHRINK_BEGIN
	choose.pressed.connect(_choose_command)
	missing.add_child(text)
	missing.add_child(choose)
	missing.visible = false
	add_child(missing)


## It does nothing while the dock is closed, so an export or a headless import starts no process.
func _refresh() -> void:
	if not is_visible_in_tree():
		return
	missing.visible = DeemsterSettings.find_command().is_empty() and not server.task.running
	_columns.visible = not missing.visible
	server.refresh()


func _choose_command() -> void:
	if _chooser == null:
		_chooser = EditorFileDialog.new()
		_chooser.access = EditorFileDialog.ACCESS_FILESYSTEM
		_chooser.file_mode = EditorFileDialog.FILE_MODE_OPEN_FILE
		_chooser.title = "Choose the deemster command"
		_chooser.file_selected.connect(_set_command)
		add_child(_chooser)
	_chooser.popup_file_dialog()


func _set_command(path: String) -> void:
	EditorInterface.get_editor_settings().set_setting(DeemsterSettings.COMMAND, path)
	_refresh()
