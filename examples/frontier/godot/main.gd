extends Node3D
## Fills a new world, and gives a player controls. After "--" the command line takes --address=HOST:PORT, and
## --profile=WORD for a second player on one machine.

@onready var world: DeemsterWorld = $World


func _ready() -> void:
	if world.is_worker:
		world.created.connect(_fill)
		$Controls.free()
		$Scenery.free()
	else:
		world.address = _option("address", world.address)
		world.room.keep_trying = true
		world.room.credential = DeemsterRoom.guest_key(_option("profile", ""))


func _fill() -> void:
	world.spawn("truck", {position = Vector3(-14, 1, 30), rotation = Vector3(0, PI / 2, 0)})
	for place: Vector3 in [
		Vector3(-16, 0.4, 33.5), Vector3(-7, 0.4, 25), Vector3(-8, 0.4, 24.6), Vector3(-7.5, 1.3, 24.8),
		Vector3(11, 0.4, 24), Vector3(12, 0.4, 24.3), Vector3(11.5, 1.3, 24.1), Vector3(14, 0.4, 25),
	]:
		world.spawn("crate", {position = place})


static func _option(option: String, otherwise: String) -> String:
	for argument: String in OS.get_cmdline_user_args():
		if argument.begins_with("--%s=" % option):
			return argument.split("=", true, 1)[1]
	return otherwise
