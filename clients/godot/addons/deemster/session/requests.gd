extends RefCounted
## The numbered requests that the server has not judged yet.

const Messages = preload("../wire/messages.gd")

const _REPEAT_BYTES: int = 512
## Values can be empty, so their bytes alone do not bound a frame.
const _REPEAT_COUNT: int = 64


class Pending:
	signal settled

	var number: int
	var body: PackedByteArray
	var value_size: int
	var answer: DeemsterAnswer = DeemsterAnswer.new()


## Oldest first.
var pending: Array[Pending] = []

var _last: int = 0


func add(kind: int, seen: int, input: int, frame: int, to: int, value: PackedByteArray) -> Pending:
	_last += 1
	var request: Pending = Pending.new()
	request.number = _last
	request.body = Messages.entry([_last, kind, seen, input, frame, to], value)
	request.value_size = value.size()
	pending.append(request)
	return request


## Returns the entries for a frame.
func repeats() -> Array:
	var bodies: Array = []
	var size: int = 0
	for request: Pending in pending:
		size += request.value_size
		if size > _REPEAT_BYTES or bodies.size() == _REPEAT_COUNT:
			break
		bodies.append(request.body)
	return bodies


## Keeps an event that answers or refuses a request, until that is settled.
func note_reply(number: int, event: StringName, value: Dictionary) -> void:
	if pending.is_empty() or number < pending[0].number or number > _last:
		return
	var answer: DeemsterAnswer = pending[number - pending[0].number].answer
	if event == &"Notice":
		answer.code = str(value.get(&"code"))
	else:
		answer.value = value


func settle(judged: int) -> void:
	# Fixed first, because whoever was waiting may ask again.
	judged = mini(judged, _last)
	while not pending.is_empty() and pending[0].number <= judged:
		pending.pop_front().settled.emit()


func fail_all(reason: String) -> void:
	for request: Pending in pending:
		request.answer = DeemsterAnswer.new(DeemsterAnswer.CLOSED, reason)
	settle(_last)
