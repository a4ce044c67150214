class_name DeemsterAnswer
extends RefCounted
## How a request ended. See [method DeemsterRoom.ask] and [method DeemsterRoom.list_rooms].

## The [member code] of a request that the server has refused, where the game does not tell why.
const REFUSED: String = "refused"
## The [member code] of a silent or an unreliable request. The server may have run it.
const UNKNOWN: String = "unknown"
## The [member code] of a request that does not fit the server's schema or is too large, and was not sent.
const INVALID: String = "invalid"
## The [member code] of a request whose session ended, or had not begun. The server may have run it.
const CLOSED: String = "closed"
## The [member code] of a request that was not sent, as too many were pending. A server may also refuse with it.
const RATE: String = "rate"
## The [member code] of a list of rooms that could not be had.
const UNAVAILABLE: String = "unavailable"

## True only if the server has accepted the request. Otherwise there is a [member code].
var ok: bool:
	get:
		return code.is_empty()
## The server's refusal code, one of the constants, or empty.
var code: String
## What was wrong, for the codes of the client's own.
var message: String
## The fields of a query's answer. Empty for other requests.
var value: Dictionary = {}


func _init(with_code: String = "", with_message: String = "") -> void:
	code = with_code
	message = with_message
