@tool
extends Tree
## What the import has found. A click on a finding opens its script at the line, or its scene at the node.


func _init() -> void:
	hide_root = true
	allow_reselect = true
	scroll_horizontal_enabled = false
	item_selected.connect(_open_selected, CONNECT_DEFERRED)


func show_sections(sections: Array) -> void:
	clear()
	var root: TreeItem = create_item()
	for section: Dictionary in sections:
		var heading: TreeItem = _add(root, section.heading)
		heading.set_selectable(0, false)
		var file: TreeItem = null
		for finding: Dictionary in section.get("findings", []):
			if file == null or file.get_text(0) != finding.file:
				file = _add(heading, finding.file)
				file.set_metadata(0, {file = finding.file})
			var row: TreeItem = _add(file, finding.text)
			row.set_metadata(0, finding)
			row.set_custom_color(0, EditorInterface.get_editor_theme().get_color("accent_color", "Editor"))


func _add(parent: TreeItem, text: String) -> TreeItem:
	var item: TreeItem = parent.create_child()
	item.set_text(0, text)
	item.set_autowrap_mode(0, TextServer.AUTOWRAP_WORD_SMART)
	return item


func _open_selected() -> void:
	if get_selected() == null:
		return
	var finding: Dictionary = get_selected().get_metadata(0)
	var path: String = finding.file.get_slice("::", 0) # an inner class or a built-in script is in its file
	if not ResourceLoader.exists(path):
		return
	if path.get_extension() in ["tscn", "scn"]:
		EditorInterface.open_scene_from_path(path)
		_select_node(path, finding.get("node", "."))
		return
	var resource: Resource = load(path)
	if resource is Script:
		EditorInterface.edit_script(resource, int(finding.get("line", -1)))
		EditorInterface.set_main_screen_editor("Script")
	elif resource != null:
		EditorInterface.edit_resource(resource)


func _select_node(scene: String, path: String) -> void:
	var root: Node = EditorInterface.get_edited_scene_root()
	if root != null and root.scene_file_path == scene and root.has_node(path):
		EditorInterface.get_selection().clear()
		EditorInterface.get_selection().add_node(root.get_node(path))
