// How the holder moves the ball. The numbers and `roll` match rules.go, so that a handover changes nothing.

/**
 * @typedef {{x: number, y: number}} Vector
 * @typedef {{position: Vector, velocity: Vector}} Motion
 */

const [LOW, HIGH] = [30, 570];
const [CRUISE, MAX_SPEED] = [160, 1200];
const EASING = 0.8;
/** The seconds in which a dragged ball would reach the hand. */
const SPRING = 0.06;

/**
 * Eases the ball towards its cruising speed, and bounces it off the walls.
 * @param {Motion} ball
 * @param {number} dt
 */
export function roll({ position, velocity }, dt) {
  const speed = CRUISE + (Math.hypot(velocity.x, velocity.y) - CRUISE) * Math.exp(-EASING * dt);
  return travel(position, velocity, speed, dt);
}

/**
 * Pulls the ball towards a hand. The velocity that it has when the hand lets go is the throw.
 * @param {Vector} position
 * @param {Vector} hand
 * @param {number} dt
 */
export function drag(position, hand, dt) {
  const gap = { x: clamp(hand.x) - position.x, y: clamp(hand.y) - position.y };
  return travel(position, gap, Math.min(Math.hypot(gap.x, gap.y) / Math.max(SPRING, dt), MAX_SPEED), dt);
}

/**
 * @param {Vector} from
 * @param {Vector} direction
 * @param {number} speed
 * @param {number} dt
 * @returns {Motion}
 */
function travel(from, direction, speed, dt) {
  const angle = Math.atan2(direction.y, direction.x);
  const [x, vx] = bounce(from.x, Math.cos(angle) * speed, dt);
  const [y, vy] = bounce(from.y, Math.sin(angle) * speed, dt);
  return { position: { x, y }, velocity: { x: vx, y: vy } };
}

/**
 * @param {number} from
 * @param {number} velocity
 * @param {number} dt
 */
function bounce(from, velocity, dt) {
  const to = from + velocity * dt;
  return to === clamp(to) ? [to, velocity] : [2 * clamp(to) - to, -velocity];
}

/** @param {number} at */
const clamp = (at) => Math.min(Math.max(at, LOW), HIGH);
