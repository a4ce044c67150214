@tool
extends RichTextLabel
## The last lines that the tasks have printed. They are only ever added as plain text.

const _KEPT_LINES: int = 500

var _lines: PackedStringArray = []


func _init() -> void:
	selection_enabled = true
	context_menu_enabled = true
	scroll_following = true
	focus_mode = FOCUS_CLICK
	var editor: Theme = EditorInterface.get_editor_theme()
	add_theme_font_override("normal_font", editor.get_font("output_source", "EditorFonts"))
	add_theme_font_size_override("normal_font_size", editor.get_font_size("output_source_size", "EditorFonts"))


func add_line(line: String) -> void:
	_lines.append(line)
	if _lines.size() < 2 * _KEPT_LINES:
		add_text(line + "\n")
		return
	_lines = _lines.slice(-_KEPT_LINES)
	clear()
	add_text("\n".join(_lines) + "\n")


func clear_lines() -> void:
	_lines.clear()
	clear()
