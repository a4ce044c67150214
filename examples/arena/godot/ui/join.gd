extends PanelContainer
## Covers the game while there is no connection, and says why.

const Style := preload("res://ui/style.gd")

var _address: LineEdit = LineEdit.new()
var _status: Label


func _ready() -> void:
	var column: VBoxContainer = Style.dress(self, 0, 18)
	column.size_flags_horizontal = Control.SIZE_SHRINK_CENTER
	column.size_flags_vertical = Control.SIZE_SHRINK_CENTER
	column.custom_minimum_size.x = 420
	Style.label(column, "ARENA", Style.TEXT, 56)
	Style.label(column, "A team game for a keyboard and a mouse", Style.FAINT, 15)
	var line: HBoxContainer = Style.row(column)
	_address.text = Net.address
	_address.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	_address.text_submitted.connect(Net.join)
	line.add_child(_address)
	Style.button(line, "Connect", func() -> void: Net.join(_address.text))
	_status = Style.label(column, "", Style.GOLD, 15)
	_status.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	Net.status_changed.connect(_refresh)
	_refresh()


func _refresh() -> void:
	visible = Net.me == 0
	_status.text = Net.status
