class_name Truck
extends VehicleBody3D
## Its riders and its load are its children, so they cross a border with it.

const FORCE: float = 1200.0
const TOP_SPEED: float = 12.0
const BRAKE: float = 25.0
const LOCK: float = 0.5

var worker: String = ""

@onready var object: DeemsterObject = $Object


func _ready() -> void:
	object.granted.connect(func(_login: bool, _new: bool) -> void: worker = object.world.worker_name)


func _physics_process(delta: float) -> void:
	var driver: Player = _rider("Driver")
	var wish: Vector2 = Vector2.ZERO if driver == null else driver.wish
	engine_force = -wish.y * FORCE if linear_velocity.length() < TOP_SPEED else 0.0
	brake = BRAKE if wish.y == 0.0 else 0.0
	steering = move_toward(steering, -wish.x * LOCK, 2.0 * delta)
	if wish != Vector2.ZERO:
		sleeping = false
	elif linear_velocity.length() < 0.1 and angular_velocity.length() < 0.1 and $RearLeft.is_in_contact():
		sleeping = true # on its brakes alone it would creep


## Returns the driver's seat before the passenger's, or null if both are taken.
func free_seat() -> Marker3D:
	for seat: Marker3D in $Seats.get_children():
		if _rider(seat.name) == null:
			return seat
	return null


## Puts a crate on the bed, and returns false if there is no room.
func stow(crate: Crate) -> bool:
	for place: Marker3D in $Bed.get_children():
		var is_there: Callable = func(child: Node) -> bool:
			return child is Crate and child.position.distance_to(place.position) < 0.1
		if not get_children().any(is_there):
			crate.put(self, place.position)
			return true
	return false


func _rider(seat: String) -> Player:
	for child: Node in get_children():
		if child is Player and child.seat == seat:
			return child
	return null
