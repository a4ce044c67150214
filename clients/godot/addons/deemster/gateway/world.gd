class_name DeemsterWorld
extends Node
## The objects of a game that [code]deemster serve[/code] runs, on a worker and on a player's machine alike.
##
## It keeps an instance of a scene for each object, in a container or under the node of the object's parent. Each
## scene needs a [DeemsterObject] as a child of its root.

## On one worker, once: the world is new. Call [method spawn] for what it starts with, without awaiting anything.
signal created
## An object's node is in the tree, and ready.
signal spawned(node: Node)
## An object's node is about to be freed. It was removed, or is out of this side's sight.
signal despawned(node: Node)
## On every worker of a room: a worker of the room [param from] has called [method DeemsterObject.send].
signal message_received(from: String, message: Dictionary)

const _Past = preload("past.gd")
const _Predictor = preload("predictor.gd")
const _Viewer = preload("viewer.gd")
const _Worker = preload("worker.gd")

## The scene for each type of object: "crate" is the type in crate_def.json.
@export var scenes: Dictionary[String, PackedScene] = {}
## The node that objects are put under, such as one that sorts by Y. Without one they are this node's children.
## Positions are measured from it, so keep it at the origin.
@export var container: Node
## A path from this node to another container, for the types that need one.
@export var containers: Dictionary[String, NodePath] = {}
## Where players connect: as [member DeemsterRoom.address].
@export var address: String = "127.0.0.1:7000"
## Whether to start by itself: as a worker if $DEEMSTER_GATEWAY is set, and otherwise as a client.
@export var auto_start: bool = true

## A client's connection, with its status. Its credential is this machine's guest key, unless you set another.
var room: DeemsterRoom = DeemsterRoom.new()
## On a client, the node of this player's own body, or null.
var me: Node
## Whether this is a worker, or is about to start as one.
var is_worker: bool:
	get:
		return _worker != null or (_viewer == null and auto_start and not OS.get_environment("DEEMSTER_GATEWAY").is_empty())
## What the gateway's log calls this worker.
var worker_name: String = ""

var _objects: Dictionary[String, DeemsterObject] = {}
var _past: DeemsterWorld._Past = _Past.new()
var _worker: DeemsterWorld._Worker
var _viewer: DeemsterWorld._Viewer
## The types that have been complained of, as keys.
var _unusable: Dictionary = {}


# Unlike _ready, this still runs when a script that extends the world has its own.
func _notification(what: int) -> void:
	if what == NOTIFICATION_READY and auto_start:
		_start()
	elif what == NOTIFICATION_PREDELETE:
		_free_parts()


## Plays as a client. Call it again to log in again. [param to] replaces [member address].
func join(to: String = "") -> void:
	if _worker != null:
		push_error("Deemster: a worker cannot join as a player")
		return
	if _viewer == null:
		_viewer = _Viewer.new(self)
		room.status_changed.connect(_warn_if_unreachable)
		add_child(room, false, INTERNAL_MODE_FRONT)
		add_child(_viewer, false, INTERNAL_MODE_FRONT)
		add_child(_Predictor.new(self), false, INTERNAL_MODE_FRONT)
	if not to.is_empty():
		address = to
	if room.credential.is_empty():
		room.credential = DeemsterRoom.guest_key()
	room.connect_to_server(address)


## Works for the gateway at a "ws://" URL, and connects again whenever the connection is lost. Over the internet the URL
## has to be the "wss://" one that the gateway prints, or to end in "#insecure".
func work(url: String, secret: String, called: String = "") -> void:
	if _worker != null or _viewer != null:
		push_error("Deemster: this world has started already; turn auto_start off to call work yourself")
		return
	worker_name = called
	_worker = _Worker.new(self, url, secret)
	add_child(_worker, false, INTERNAL_MODE_FRONT)


## On a client, sends an action such as [code]{action = "stance", value = 1}[/code] to whichever worker holds this
## player's body. [code]on[/code] may name another object, by its node or its id. Await it to learn how it
## ended: the answer is ok once the action has run and what it changed is saved.
func act(action: Dictionary) -> DeemsterAnswer:
	var sent: Dictionary = {}
	for key: Variant in action:
		sent[String(key) if key is StringName else key] = String(action[key]) if action[key] is StringName else action[key]
	if sent.get("on") is Node and DeemsterObject.of(sent.on) != null:
		sent.on = DeemsterObject.of(sent.on).id
	return await room.ask(&"Action", {value = sent})


## On a worker, makes an object and returns its node, or logs an error and returns null. [param values] are for the
## properties that travel. [param parent] is the node of another object.
func spawn(type: String, values: Dictionary = {}, parent: Node = null) -> Node:
	if _worker == null or not _worker.is_welcome:
		push_error("Deemster: only a connected worker can spawn; fill a new world from the signal created")
	elif parent != null and DeemsterObject.of(parent) == null:
		push_error("Deemster: %s is not an object's node, so it cannot be a parent" % parent)
	else:
		return _worker.spawn(type, values, DeemsterObject.of(parent))
	return null


## Returns the node of the object with an id, or null if this side has none.
func find(id: String) -> Node:
	return _objects[id].node if _objects.has(id) else null


## Returns the nodes of a type's objects. On a worker that includes the copies.
func all(type: String) -> Array[Node]:
	var found: Array[Node] = []
	for object: DeemsterObject in _objects.values():
		if object.type == type:
			found.append(object.node)
	return found


## A world joins by itself, so a new game has no code yet that would show a wrong address.
func _warn_if_unreachable(status: DeemsterRoom.Status) -> void:
	if status == DeemsterRoom.Status.CLOSED and room.close_code == DeemsterClose.UNREACHABLE:
		push_warning("Deemster: no gateway answers at %s, the address of %s: %s" % [address, name, room.reason])


## Frees what is this world's and is not under it.
func _free_parts() -> void:
	if is_instance_valid(room) and room.get_parent() == null:
		room.free()
	for object: DeemsterObject in _objects.values():
		if not is_ancestor_of(object.node):
			object.node.queue_free()


func _start() -> void:
	# Other nodes get their _ready. The first frame compiles shaders, which can take longer than a handshake may.
	for frame: int in 2:
		await Engine.get_main_loop().process_frame
	if _worker != null or _viewer != null or not auto_start:
		return
	if is_worker:
		var secret: String = OS.get_environment("DEEMSTER_WORKER_SECRET")
		work(OS.get_environment("DEEMSTER_GATEWAY"), secret, OS.get_environment("DEEMSTER_WORKER_NAME"))
	else:
		join()


## Returns an object whose node is not in the tree yet, or null if the type has no scene that will do.
func _make(id: String, type: String, role: DeemsterObject.Role) -> DeemsterObject:
	if _unusable.has(type):
		return null
	var node: Node = scenes[type].instantiate() if scenes.get(type) != null else null
	for child: Node in [] if node == null else node.get_children():
		if child is DeemsterObject:
			child._bind(self, id, type, role)
			_objects[id] = child
			return child
	_unusable[type] = true
	if node == null:
		push_error('Deemster: add a scene for the type "%s" to the scenes of %s' % [type, get_path()])
	else:
		push_error("Deemster: add a DeemsterObject as a child of the root of %s" % scenes[type].resource_path)
		node.free()
	return null


func _container_of(type: String) -> Node:
	var chosen: Node = get_node_or_null(containers[type]) if containers.has(type) else container
	if chosen == null and containers.has(type):
		push_error('Deemster: there is no node at %s, the container of the type "%s"' % [containers[type], type])
	return chosen if is_instance_valid(chosen) else self


## Frees an object's node. What is under it stays where it is, under its parent.
func _drop(object: DeemsterObject) -> void:
	if not _objects.erase(object.id):
		return
	for child: DeemsterObject in object._children():
		child._move_under(object._parent, true)
	if me == object.node:
		me = null
	despawned.emit(object.node)
	object._retire()
