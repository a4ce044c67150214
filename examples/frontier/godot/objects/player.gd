class_name Player
extends CharacterBody3D
## A player's body. The worker that holds it decides everything, and its own player runs _physics_step ahead of that.

enum Stance { STANDING, CROUCHED, PRONE }

const SPEEDS: Array[float] = [5.0, 2.5, 1.0]
const HEIGHTS: Array[float] = [1.8, 1.1, 0.6]
const JUMP_SPEED: float = 4.5
const REACH: float = 3.5
## No further than the gateway's --border, within which a worker has its neighbours' objects.
const RANGE: float = 16.0
const RELOAD_SECONDS: float = 0.2
const GROUND_LAYER: int = 1
const START: Vector3 = Vector3(-14, 0, 33)

## Where the player pushes the stick, for the truck that it drives.
var wish: Vector2
## The seconds until it can shoot again.
var reload: float = 0.0
var hits: int = 0
## Where its player points on the screen. Only that machine has it.
var cursor: Vector2
## The name of a seat in the truck that is its parent, or "".
var seat: String = ""
var worker: String = ""
var stance: Stance = Stance.STANDING:
	set(value):
		stance = value
		$Shape.shape.height = HEIGHTS[stance]
		$Shape.position.y = HEIGHTS[stance] / 2.0

@onready var object: DeemsterObject = $Object


func _ready() -> void:
	object.granted.connect(_on_granted)
	object.action.connect(_on_action)
	object.event.connect(_on_event)
	$Figure/Trunk.mesh.material.albedo_color = Color.from_hsv(object.id.hash() % 360 / 360.0, 0.5, 0.9)


func _read_input() -> Dictionary:
	var fires: bool = Input.is_action_just_pressed("fire")
	return {
		walk = Input.get_vector("left", "right", "forward", "back"),
		jump = Input.is_action_just_pressed("jump"),
		fire = fires,
		aim = _under_cursor() if fires else Vector3.ZERO,
	}


func _physics_step(input: Dictionary, delta: float) -> void:
	wish = input.walk
	reload = maxf(reload - delta, 0.0)
	if input.fire and reload == 0.0:
		_fire(input.aim)
	if not seat.is_empty():
		return
	var walk: Vector2 = wish.limit_length(1.0) * SPEEDS[stance]
	velocity = Vector3(walk.x, velocity.y, walk.y) + get_gravity() * delta
	if input.jump and is_on_floor() and stance == Stance.STANDING:
		velocity.y = JUMP_SPEED
	if not walk.is_zero_approx():
		rotation.y = atan2(walk.x, walk.y)
	move_and_slide()


func carried() -> Crate:
	for child: Node in get_children():
		if child is Crate:
			return child
	return null


func distance_to(thing: Node3D) -> float:
	return global_position.distance_to(thing.global_position)


func reaches(thing: Node3D) -> bool:
	return distance_to(thing) <= REACH


## Returns the point on a player, a truck or a crate, or else on the ground.
func _under_cursor() -> Vector3:
	var camera: Camera3D = get_viewport().get_camera_3d()
	var far: Vector3 = camera.project_position(cursor, 100.0)
	var ground: Variant = Plane(Vector3.UP).intersects_segment(camera.global_position, far)
	return _cast(camera.global_position, far, ~GROUND_LAYER).get("position", far if ground == null else ground)


## Finds what a ray hits, with everything where this player saw it.
func _cast(from: Vector3, to: Vector3, layers: int = ~0) -> Dictionary:
	var query: PhysicsRayQueryParameters3D = PhysicsRayQueryParameters3D.create(from, to, layers, [get_rid()])
	return object.intersect_ray(query)


func _muzzle() -> Vector3:
	return object.seen_transform(self) * (Vector3.UP * HEIGHTS[stance] * 0.8)


func _fire(aim: Vector3) -> void:
	reload = RELOAD_SECONDS
	if object.is_replay:
		return
	var direction: Vector3 = _muzzle().direction_to(aim)
	var hit: Dictionary = _cast(_muzzle(), _muzzle() + direction * RANGE)
	var to: Vector3 = hit.get("position", _muzzle() + direction * RANGE)
	if object.is_mine:
		_trace(to)
		return
	object.emit("fired", {to = to})
	if hit.get("collider") is Player or hit.get("collider") is Crate:
		hits += 1
		# Another worker may hold it.
		object.send_action("", hit.collider.object.id, {action = "hit", push = direction * 2.0 + Vector3.UP * 2.0})


func _on_granted(login: bool, new: bool) -> void:
	worker = object.world.worker_name
	if new:
		position = START + Vector3(randf_range(-0.5, 0.5), 0, 0)
	if login:
		# Whatever was saved, a player comes back on foot and standing, and everyone is told so.
		stance = Stance.STANDING
		_leave()


func _on_action(_sender: Dictionary, action: Dictionary) -> void:
	# The gateway has checked the arguments against player_def.json, and has brought the target to this worker.
	var target: Node3D = object.world.find(action.get("on", ""))
	match action.action:
		"say":
			object.emit("said", {text = action.text})
		"leave":
			_leave()
		"hit":
			if seat.is_empty():
				velocity.y = action.push.y
		"drop":
			if carried() != null:
				carried().toss(global_basis * Vector3(0, 2, 3))
		_ when not seat.is_empty():
			_refuse("Get out first")
		"stance":
			stance = action.value
		_ when target == null or not reaches(target):
			_refuse("That is too far away")
		"sit", "take" when carried() != null:
			_refuse("Your hands are full")
		"sit" when target is Truck:
			_sit(target)
		"take" when target is Crate and target.object.parent is Player:
			_refuse("Somebody is carrying that")
		"take" when target is Crate:
			target.put(self, Vector3(0, 2.3, 0))
		"load" when target is Truck and carried() != null:
			if not target.stow(carried()):
				_refuse("The truck is full")


## An action's answer says only that it has run, so the reason goes to its player as an event.
func _refuse(why: String) -> void:
	object.emit_to(self, "refused", {why = why})


func _sit(truck: Truck) -> void:
	var place: Marker3D = truck.free_seat()
	if place == null:
		_refuse("Both seats are taken")
		return
	object.set_parent(truck)
	seat = place.name
	transform = place.transform
	stance = Stance.STANDING
	velocity = Vector3.ZERO


func _leave() -> void:
	if seat.is_empty():
		return
	seat = ""
	position.x = signf(position.x) * 1.8
	object.set_parent(null)
	rotation = Vector3(0, rotation.y, 0)
	position.y = maxf(position.y, 0.0)


func _process(delta: float) -> void:
	var height: float = HEIGHTS[stance if seat.is_empty() else Stance.CROUCHED]
	$Figure.scale.y = move_toward($Figure.scale.y, height / HEIGHTS[Stance.STANDING], 4.0 * delta)


func _on_event(event: String, args: Dictionary) -> void:
	if event == "said":
		$Speech.text = args.text
		$Speech.show()
		$Speech/Timer.start()
	elif event == "fired" and not object.is_mine: # its own player has seen that already
		_trace(args.to)


func _trace(to: Vector3) -> void:
	var along: Vector3 = to - _muzzle()
	var turn: Basis = Basis(Quaternion(Vector3.BACK, along.normalized())) if not along.is_zero_approx() else Basis.IDENTITY
	$Tracer.transform = Transform3D(turn.scaled_local(Vector3(1, 1, maxf(along.length(), 0.01))), to - along / 2.0)
	$Tracer.show()
	$Tracer/Timer.start()
