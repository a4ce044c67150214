@tool
extends Node
## One run at a time of "deemster godot dock", which does the dock's work. Nothing here waits for it.
##
## The process is stopped by a line on its input, and never by a signal, so it has time to save and to end its own children.

## It has a [code]kind[/code] and a [code]text[/code].
signal event_received(event: Dictionary)
signal ended

const _VERSION: int = 1
const _BYTES_PER_FRAME: int = 16384
const _NEWLINE: int = 10

## On Unix, closing a child's error pipe also closes the editor's descriptor 0, and the next child then gets no input.
static var _never_closed: Array[FileAccess] = []

var running: bool = false
var stopping: bool = false

var _pid: int
var _pipe: FileAccess
var _error_pipe: FileAccess
var _unread: PackedByteArray
var _errors: PackedByteArray
var _answered: bool


func _process(_delta: float) -> void:
	if not running:
		return
	var exited: bool = not OS.is_process_running(_pid) # looked at first, so that its last words are read
	var bytes: PackedByteArray = _read(_pipe)
	var errors: PackedByteArray = _read(_error_pipe)
	if _errors.size() < _BYTES_PER_FRAME:
		_errors.append_array(errors)
	_take(bytes)
	if exited and bytes.is_empty() and errors.is_empty():
		_end()


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE: # and not on leaving the tree, which a dock does when it is moved
		stop()


func start(command: String, request: Dictionary) -> void:
	var child: Dictionary = OS.execute_with_pipe(command, ["godot", "dock"], false)
	if child.is_empty():
		event_received.emit({kind = "failed", text = "cannot run " + command})
		ended.emit()
		return
	running = true
	_pid = child.pid
	_pipe = child.stdio
	_error_pipe = child.stderr
	if OS.get_name() != "Windows":
		_never_closed.append(_error_pipe)
	_unread = []
	_errors = []
	_answered = false
	_say(JSON.stringify(request.merged({version = _VERSION})))


func stop() -> void:
	if running and not stopping:
		stopping = true
		_say("stop")


## Ends a process that does not stop. What it has not saved is lost.
func kill() -> void:
	if running and OS.is_process_running(_pid):
		OS.kill(_pid)
		_finish()


func _say(line: String) -> void:
	if OS.is_process_running(_pid):
		_pipe.store_buffer((line + "\n").to_utf8_buffer())


func _read(pipe: FileAccess) -> PackedByteArray:
	return pipe.get_buffer(_BYTES_PER_FRAME)


func _take(bytes: PackedByteArray) -> void:
	var length: int = bytes.rfind(_NEWLINE) + 1
	if length == 0:
		_unread.append_array(bytes)
		return
	var lines: String = (_unread + bytes.slice(0, length)).get_string_from_utf8()
	_unread = bytes.slice(length)
	var json: JSON = JSON.new()
	for line: String in lines.split("\n", false):
		if json.parse(line) == OK and json.data is Dictionary and json.data.has_all(["kind", "text"]):
			_answered = true
			event_received.emit(json.data)


func _end() -> void:
	if _errors:
		event_received.emit({kind = "output", text = _errors.get_string_from_utf8().strip_edges()})
	if not _answered:
		event_received.emit({kind = "failed", text = "the deemster command does not answer. It may be older than this add-on, or another program"})
	elif OS.get_process_exit_code(_pid) != 0:
		event_received.emit({kind = "failed", text = "the deemster command has ended unexpectedly"})
	_finish()


func _finish() -> void:
	running = false
	stopping = false
	_pipe = null
	_error_pipe = null
	ended.emit()
