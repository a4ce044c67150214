## Turns the engine's property descriptions into the manifest's types.
extends RefCounted


## Takes an entry of a property list or of a method's arguments.
static func declared(info: Dictionary) -> Dictionary:
	if info.type == TYPE_NIL:
		return {}
	var type: Dictionary = {"name": type_string(info.type)}
	var hint: String = info.hint_string
	if info.type == TYPE_ARRAY and info.hint in [PROPERTY_HINT_ARRAY_TYPE, PROPERTY_HINT_TYPE_STRING]:
		type.element = _hinted(hint)
	elif info.type == TYPE_DICTIONARY and info.hint in [PROPERTY_HINT_DICTIONARY_TYPE, PROPERTY_HINT_TYPE_STRING]:
		type.key = _hinted(hint.get_slice(";", 0))
		type.element = _hinted(hint.get_slice(";", 1))
	return type


## An exported container hints "2:" or "2/2:A,B", with a type's number. Any other gives a name.
static func _hinted(hint: String) -> String:
	var number: String = hint.get_slice(":", 0).get_slice("/", 0)
	if number.is_valid_int():
		return type_string(number.to_int()) if number != "0" else ""
	if hint in ["", "Variant"]:
		return ""
	for type: int in TYPE_MAX:
		if hint == type_string(type):
			return hint
	if ClassDB.class_exists(hint):
		return "Object"
	for global: Dictionary in ProjectSettings.get_global_class_list():
		if global["class"] == hint:
			return "Object"
	return "int" # an enum
