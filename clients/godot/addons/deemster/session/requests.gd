extends RefCounted
## The numbered requests that are not settled yet.

const DeemsterMessages = preload("../wire/messages.gd")

const _MAX_UNSETTLED: int = 4096
const _REPEAT_BYTES: int = 512
## Values can be empty, so their bytes alone do not bound a frame.
const _REPEAT_COUNT: int = 64


class DeemsterPending:
	signal settled

	var number: int
	var body: PackedByteArray
	var value_size: int
	var is_deferred: bool = false
	## The step of the snapshot that brought its outcome, or 0.
	var done_in: int = 0
	var answer: DeemsterAnswer = DeemsterAnswer.new()


## Those that the server has not judged, oldest first.
var pending: Array[DeemsterPending] = []

var _last: int = 0
## Those too that wait for a save or for the timeline, by number and oldest first.
var _unsettled: Dictionary[int, DeemsterPending] = {}


func is_full() -> bool:
	return _unsettled.size() >= _MAX_UNSETTLED


func add(kind: int, seen: int, input: int, frame: int, to: int, value: PackedByteArray) -> DeemsterPending:
	_last += 1
	var request: DeemsterPending = DeemsterPending.new()
	request.number = _last
	request.body = DeemsterMessages.entry([_last, kind, seen, input, frame, to], value)
	request.value_size = value.size()
	pending.append(request)
	_unsettled[_last] = request
	return request


## Returns the entries for a frame.
func repeats() -> Array:
	var bodies: Array = []
	var size: int = 0
	for request: DeemsterPending in pending:
		size += request.value_size
		if size > _REPEAT_BYTES or bodies.size() == _REPEAT_COUNT:
			break
		bodies.append(request.body)
	return bodies


## Keeps an event that answers, refuses or defers a request, until that is settled.
func note_reply(number: int, event: StringName, value: Dictionary) -> void:
	var request: DeemsterPending = _unsettled.get(number)
	if request == null:
		return
	if event == &"Deferred":
		request.is_deferred = not value.get(&"over")
	elif event == &"Notice":
		request.answer.code = str(value.get(&"code"))
	else:
		request.answer.value = value


## Takes the outcomes of a snapshot, after its replies have been noted.
func judge(judged: int, step: int) -> void:
	while not pending.is_empty() and pending[0].number <= judged:
		pending.pop_front()
	for request: DeemsterPending in _unsettled.values():
		if request.number <= judged and not request.is_deferred and request.done_in == 0:
			request.done_in = step


## Ends the requests whose outcomes came by a step.
func settle(step: float) -> void:
	# The keys are a copy, because whoever was waiting may ask again, or close the room.
	for number: int in _unsettled.keys():
		var request: DeemsterPending = _unsettled.get(number)
		if request != null and request.done_in != 0 and request.done_in <= step:
			_unsettled.erase(number)
			request.settled.emit()


func fail_all(reason: String) -> void:
	for request: DeemsterPending in _unsettled.values():
		if request.done_in == 0:
			request.answer = DeemsterAnswer.new(DeemsterAnswer.CLOSED, reason)
			request.is_deferred = false
	judge(_last, 1)
	settle(INF)
