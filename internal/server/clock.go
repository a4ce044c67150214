package server

import "time"

// A clock is the time that clients are held to. It leaves out most of a stall of the server's own, such as a
// very long tick or a breakpoint, since nobody can be heard then and all would seem to have timed out.
type clock struct {
	// longest is the most that it moves between two readings.
	longest time.Duration
	read    time.Time
	elapsed time.Duration
}

func (c *clock) now() time.Duration {
	wall := time.Now()
	c.elapsed += min(wall.Sub(c.read), c.longest)
	c.read = wall
	return c.elapsed
}
