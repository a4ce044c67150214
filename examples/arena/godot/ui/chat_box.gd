extends PanelContainer
## Chat lines and kills, and the field to type in.

const Style := preload("res://ui/style.gd")
const KEPT_LINES: int = 100

var lines: RichTextLabel = RichTextLabel.new()
var field: LineEdit = LineEdit.new()


func _ready() -> void:
	var column: VBoxContainer = Style.dress(self)
	Style.label(column, "CHAT", Style.FAINT, 12)
	lines.size_flags_vertical = Control.SIZE_EXPAND_FILL
	lines.scroll_following = true
	lines.focus_mode = Control.FOCUS_NONE
	column.add_child(lines)
	field.max_length = 120
	field.focus_mode = Control.FOCUS_CLICK
	field.text_submitted.connect(_on_submitted)
	column.add_child(field)
	Chat.heard.connect(func(speaker: int, text: String) -> void: _add_line(speaker, ": " + text, Style.TEXT))
	Combat.hit.connect(func(attacker: int, target: int, _damage: int, fatal: bool) -> void:
		if fatal:
			_add_line(attacker, " beat " + Lobby.name_of(target), Style.FAINT))


func _process(_delta: float) -> void:
	var muted: int = ceili(Net.until(Chat.muted_until))
	field.placeholder_text = "Muted for %d s" % muted if muted > 0 else "Enter to chat"


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("chat") and Net.online():
		field.grab_focus()
		field.edit()
		get_viewport().set_input_as_handled()


func _on_submitted(text: String) -> void:
	if text.strip_edges() and Net.online() and Net.until(Chat.muted_until) == 0:
		Chat.say(text)
	field.clear()
	field.release_focus()


func _add_line(id: int, text: String, color: Color) -> void:
	if lines.get_parsed_text():
		lines.newline()
	lines.push_color(Style.team_color(Lobby.team_of(id)))
	lines.add_text(Lobby.name_of(id))
	lines.pop()
	lines.push_color(color)
	lines.add_text(text) # as plain text, so that nobody can type markup
	lines.pop()
	if lines.get_paragraph_count() > KEPT_LINES:
		lines.remove_paragraph(0)
