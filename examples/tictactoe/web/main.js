// The page knows no rules. It draws the board, asks for what is clicked, and shows why if the answer is no.

/** @import { Values } from "/deemster/deemster.js" */
import { connect, showStatus } from "/deemster/deemster.js";

/** @type {Record<string, string>} */
const REASONS = {
  bounds: "That cell is off the board.",
  spectator: "You are only watching.",
  alone: "You have no opponent yet.",
  over: "The game is over.",
  turn: "It is not your turn.",
  taken: "That cell is taken.",
  playing: "The game is not over yet.",
  seated: "You have a seat already.",
  full: "Both seats are taken.",
  closed: "The connection has closed.",
};

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const room = connect(null, { game: "tictactoe", keepTrying: true });
showStatus(room);

const cells = Array.from({ length: 9 }, (_, index) => {
  const cell = document.createElement("button");
  cell.value = String(index);
  cell.disabled = true;
  onClick(cell, () => ask("Move", { cell: Number(cell.value) }));
  return cell;
});
element("board").append(...cells);
onClick(element("rematch"), () => ask("Rematch"));
onClick(element("sit"), () => ask("Sit"));
onClick(element("stand"), () => ask("Stand"));

room.on("spawn", (board) => draw(board.state));
room.on("change", (board) => draw(board.state));

requestAnimationFrame(function frame() {
  room.update();
  requestAnimationFrame(frame);
});

/**
 * Passes over the second half of a double click, which would land on whatever button has taken the place of the first.
 * @param {HTMLElement} button
 * @param {() => void} act
 */
function onClick(button, act) {
  button.onclick = (click) => click.detail > 1 || act();
}

/**
 * @param {string} request
 * @param {Values} [value]
 */
async function ask(request, value) {
  const { code } = await room.ask(request, value);
  element("refusal").textContent = code && (REASONS[code] ?? code);
}

/** @param {Values} board */
function draw(board) {
  /** @type {Record<string, number>} */
  const seats = { X: board.x, O: board.o };
  const mine = Object.keys(seats).find((mark) => seats[mark] === room.peer);
  for (const [mark, peer] of Object.entries(seats)) {
    element(mark).textContent = mark === mine ? "You" : peer ? `Player ${peer}` : "Free seat";
    element(mark).classList.toggle("active", mark === board.turn);
  }
  for (const [index, cell] of cells.entries()) {
    cell.disabled = false;
    cell.dataset.mark = board.cells[index];
    cell.ariaLabel = `Cell ${index + 1}: ${board.cells[index] || "empty"}`;
    cell.classList.toggle("active", board.line.includes(index));
  }
  element("board").classList.toggle("mine", board.turn === mine && Boolean(board.x && board.o));
  element("situation").textContent = situation(board, mine);
  element("rematch").hidden = !mine || board.turn !== "" || board.offer === mine;
  element("sit").hidden = Boolean(mine || (board.x && board.o));
  element("stand").hidden = !mine;
  element("refusal").textContent = "";
}

/**
 * @param {Values} board
 * @param {string | undefined} mine
 */
function situation({ x, o, turn, winner, offer }, mine) {
  if (offer) return offer === mine ? "You offered a rematch" : `${offer} offers a rematch`;
  if (winner) return winner === mine ? "You win" : `${winner} wins`;
  if (!turn) return "It is a draw";
  if (!x || !o) return mine ? "Waiting for an opponent" : "A seat is free";
  if (turn === mine) return "Your turn";
  return mine ? `${turn} to move` : `Watching: ${turn} to move`;
}
