// Chat goes through the server, which filters it and decides who hears it.

import { byId, make, TEAMS } from "./dom.js";
import { left, mine, nameOf, player, room } from "./game.js";

const MAX_LINES = 100;
const [words, lines] = [byId("words"), byId("lines")];

/** @param {number} peer */
const name = (peer) => make("b", TEAMS[player(peer)?.member.team] ?? "", nameOf(peer));

room.on("event", (event, value) => {
  if (event === "Line") lines.append(make("p", "", name(value.speaker), ": ", value.text));
  else if (event === "Hit" && value.fatal)
    lines.append(make("p", "faint", name(value.attacker), " beat ", name(value.target)));
  else return;
  if (lines.childElementCount > MAX_LINES) lines.firstElementChild?.remove();
  lines.scrollTop = lines.scrollHeight;
});

byId("say").onsubmit = (event) => {
  event.preventDefault();
  if (words.value.trim() !== "" && room.status === "connected") room.ask("Say", { text: words.value });
  words.value = "";
  words.blur();
};

export function showChat() {
  const muted = Math.ceil(left(mine("Voice")?.muted ?? 0));
  const hint = muted > 0 ? `Muted for ${muted} s` : "Enter to chat";
  if (words.placeholder !== hint) words.placeholder = hint;
}
