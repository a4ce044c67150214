## Plays the project's main scene, and runs the snippets that a test sends.
extends SceneTree

var vars: Dictionary = {}

var _test: StreamPeerTCP = StreamPeerTCP.new()


func _initialize() -> void:
	var main_scene: String = ProjectSettings.get_setting("application/run/main_scene", "")
	if main_scene and not Engine.is_editor_hint():
		var packed: PackedScene = load(main_scene)
		if packed == null:
			quit(1)
			return
		var main: Node = packed.instantiate()
		root.add_child(main)
		current_scene = main
	# Snippets need not meet the project's own standard of typing.
	ProjectSettings.set_setting("debug/gdscript/warnings/enable", false)
	var address: PackedStringArray = OS.get_environment("ENGINETEST_REMOTE").split(":")
	_test.connect_to_host(address[0], address[1].to_int())


func _process(_delta: float) -> bool:
	_test.poll()
	if _test.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		return false
	if _test.get_status() != StreamPeerTCP.STATUS_CONNECTED:
		return true
	if _test.get_available_bytes() > 0:
		_answer(_test.get_utf8_string())
	return false


func add(name: String, source: String) -> Variant:
	var node: Node = _compile(source)
	if node == null:
		return null
	node.name = name
	root.add_child(node)
	return [null]


func wait(condition: Callable, milliseconds: int) -> bool:
	var deadline: int = Time.get_ticks_msec() + milliseconds
	while Time.get_ticks_msec() < deadline:
		Engine.print_error_messages = false
		var holds: Variant = condition.call()
		Engine.print_error_messages = true
		if holds:
			return true
		await process_frame
	return condition.call() == true # aloud this time, so that the log says what is wrong


func _answer(source: String) -> void:
	var result: Variant = null
	var snippet: Node = _compile(source)
	if snippet:
		# The node is never freed, so that lambdas which it connected to signals keep working.
		root.add_child(snippet, false, Node.INTERNAL_MODE_BACK)
		result = await snippet.call("run")
	_test.set_no_delay(true)
	_test.put_utf8_string(JSON.stringify(_plain(result), "", false, true))


func _compile(source: String) -> Node:
	var script: GDScript = GDScript.new()
	script.source_code = source
	return script.new() if script.reload() == OK else null


## Returns a value in a form that JSON keeps.
func _plain(value: Variant) -> Variant:
	match typeof(value):
		TYPE_NIL, TYPE_BOOL, TYPE_INT, TYPE_STRING:
			return value
		TYPE_FLOAT:
			return value if is_finite(value) else var_to_str(value)
		TYPE_STRING_NAME, TYPE_NODE_PATH:
			return str(value)
		TYPE_VECTOR2, TYPE_VECTOR2I:
			return _plain([value.x, value.y])
		TYPE_VECTOR3, TYPE_VECTOR3I:
			return _plain([value.x, value.y, value.z])
		TYPE_VECTOR4, TYPE_VECTOR4I, TYPE_QUATERNION:
			return _plain([value.x, value.y, value.z, value.w])
		TYPE_COLOR:
			return _plain([value.r, value.g, value.b, value.a])
		TYPE_OBJECT:
			if not is_instance_valid(value):
				return null
			return str(value.get_path()) if value is Node and value.is_inside_tree() else str(value)
		TYPE_DICTIONARY:
			var entries: Dictionary = {}
			for key: Variant in value:
				entries[str(key)] = _plain(value[key])
			return entries
	if typeof(value) < TYPE_ARRAY:
		return var_to_str(value)
	var items: Array = []
	for item: Variant in value:
		items.append(_plain(item))
	return items
