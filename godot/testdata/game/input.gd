extends MultiplayerSynchronizer

var direction := Vector2.ZERO
var crouching := false
